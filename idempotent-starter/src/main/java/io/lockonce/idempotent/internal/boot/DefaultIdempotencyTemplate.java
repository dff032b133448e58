package io.lockonce.idempotent.internal.boot;

import io.lockonce.idempotent.IdempotencyException;
import io.lockonce.idempotent.IdempotencyInProgressException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.IdempotentWork;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.Outcome;
import io.lockonce.idempotent.TransitionRequest;
import io.lockonce.idempotent.UnfinishedCall;
import io.lockonce.idempotent.VersionRequest;
import io.lockonce.idempotent.internal.engine.CallResult;
import io.lockonce.idempotent.internal.engine.IdempotencyEngine;
import io.lockonce.idempotent.internal.engine.Observations;
import io.lockonce.idempotent.internal.engine.RecordHandle;
import io.lockonce.idempotent.internal.engine.RecordStoreRegistry;
import io.lockonce.idempotent.internal.engine.Recorder;
import io.lockonce.idempotent.internal.engine.Work;
import io.lockonce.idempotent.internal.result.ResultFormat;
import io.lockonce.idempotent.internal.result.ResultFormats;
import io.lockonce.idempotent.internal.row.RowChangeExecutor;
import io.lockonce.idempotent.thread.ReplayListener;
import io.lockonce.support.text.UserMessages;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.core.ResolvableType;
import org.springframework.util.Assert;

/** The template. It hands keys to the {@link IdempotencyEngine}, and rows to the {@link RowChangeExecutor}. */
record DefaultIdempotencyTemplate(
        IdempotencyEngine engine,
        RowChangeExecutor rows,
        RecordStoreRegistry stores,
        ResultFormats results,
        Observations observations,
        UserMessages messages)
        implements IdempotencyTemplate {

    private static final String BY_THE_APPLICATION = "the application";

    @Override
    public <T, E extends Throwable> T execute(
            IdempotencyRequest request, ParameterizedTypeReference<T> resultType, IdempotentWork<T, E> work) throws E {
        Recorder recorder = stores.toRun(request.settings()).recorder(request.settings(), null, null);
        ResultFormat format = results.format(ResolvableType.forType(resultType), work.getClass());
        return this.<T, E>call(() -> observations.observe(
                request.settings().name(), () -> engine.execute(request, recorder, format, new Work(work::run))));
    }

    @Override
    public <T, E extends Throwable> Outcome<T> transition(TransitionRequest<?> request, IdempotentWork<T, E> work)
            throws E {
        return this.<Outcome<T>, E>call(() -> CallResult.ofChange(rows.run(request, null, new Work(work::run))));
    }

    @Override
    public <T, E extends Throwable> Outcome<T> change(VersionRequest request, IdempotentWork<T, E> work) throws E {
        return this.<Outcome<T>, E>call(() -> CallResult.ofChange(rows.run(request, null, new Work(work::run))));
    }

    /** The result and any checked exception are the work's own. A replay is null where the work's result was. */
    @SuppressWarnings({"unchecked", "NullAway", "TypeParameterUnusedInFormals"})
    private <T, E extends Throwable> T call(IdempotentWork<CallResult, Throwable> call) throws E {
        ReplayListener listener = ReplayListener.replace(null);
        Boolean replayed = null;
        try {
            CallResult ended = call.run();
            T result = (T) ended.get();
            replayed = ended.isReplay();
            return result;
        } catch (Throwable thrown) {
            if (thrown instanceof IdempotencyException refusal) {
                refusal.initMessages(messages, LocaleContextHolder.getLocale());
            }
            throw (E) thrown;
        } finally {
            ReplayListener.replace(listener);
            ReplayListener.tell(listener, replayed);
        }
    }

    @Override
    public String issueToken(String name) {
        return named(name, () -> engine.issueToken(name));
    }

    @Override
    public KeyState lookUp(IdempotencyRequest request) {
        return named(
                request, () -> engine.locate(request).map(RecordHandle::state).orElse(KeyState.ABSENT));
    }

    @Override
    public boolean forget(IdempotencyRequest request) {
        return named(request, () -> deleteUnlessRunning(request));
    }

    private boolean deleteUnlessRunning(IdempotencyRequest request) {
        RecordHandle found = engine.locate(request).orElse(null);
        if (found != null && found.state() == KeyState.RUNNING) {
            throw new IdempotencyInProgressException(request + " is running, and cannot be forgotten yet.");
        }
        return found != null && found.delete();
    }

    @Override
    public boolean abort(IdempotencyRequest request) {
        return named(
                request,
                () -> engine.locate(request).filter(RecordHandle::abort).isPresent());
    }

    @Override
    public List<UnfinishedCall> unknownOutcomes(
            @Nullable String operation, Duration olderThan, @Nullable String after, int limit) {
        return stores.unknownOutcomes().list(operation, olderThan, after, limit);
    }

    @Override
    public void resolveAsDone(UnfinishedCall call, @Nullable Object result) {
        // A step's result would be taken for the call's, and the steps after it would never run.
        Assert.state(
                call.unknownStep() != null || call.finishedSteps().isEmpty(),
                "The call has no unknown step. Repeat it, and it goes on after its finished steps.");
        String text = results.resolved(IdempotencyRequest.ofSubmit(call.operation(), null), result);
        if (call.unknownStep() != null && !results.hasResult(text)) {
            throw new IllegalArgumentException(
                    "The result is too large or cannot be stored, so no retry could go on from it. The log says why.");
        }
        stores.unknownOutcomes().complete(call.id(), call.unknownStep(), text, BY_THE_APPLICATION);
    }

    @Override
    public void resolveAsNotRun(UnfinishedCall call) {
        stores.unknownOutcomes().forget(call.id(), call.unknownStep(), BY_THE_APPLICATION);
    }

    @Override
    public void resolve(IdempotencyRequest request, @Nullable Object result) {
        String text = results.resolved(request, result);
        boolean resolved = named(
                request,
                () -> engine.locate(request)
                        .filter(found -> found.state() == KeyState.OUTCOME_UNKNOWN
                                && found.complete(text, engine.retentionOf(request)))
                        .isPresent());
        if (!resolved) {
            throw new IllegalStateException(
                    request + " has no unknown outcome to resolve: it is " + lookUp(request) + ".");
        }
    }

    private <T> T named(IdempotencyRequest request, Supplier<T> action) {
        return named(request.settings().name(), action);
    }

    /** Names the operation in an exception of an action that is not observed. */
    private <T> T named(String operation, Supplier<T> action) {
        try {
            return action.get();
        } catch (IdempotencyException e) {
            e.initOperation(operation);
            e.initMessages(messages, LocaleContextHolder.getLocale());
            throw e;
        }
    }
}
