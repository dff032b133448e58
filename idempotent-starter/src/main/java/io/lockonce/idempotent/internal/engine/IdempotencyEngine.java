package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.IdempotencyConflictException;
import io.lockonce.idempotent.IdempotencyException;
import io.lockonce.idempotent.IdempotencyInProgressException;
import io.lockonce.idempotent.IdempotencyOutcomeUnknownException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyRequest.Settings;
import io.lockonce.idempotent.IdempotencyRequest.Strategy;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.IdempotentWork;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.Outcome;
import io.lockonce.idempotent.TransitionRequest;
import io.lockonce.idempotent.UnknownOutcome;
import io.lockonce.idempotent.VersionRequest;
import io.lockonce.idempotent.internal.caller.Callers;
import io.lockonce.idempotent.internal.caller.Identity;
import io.lockonce.idempotent.internal.payload.Fingerprint;
import io.lockonce.idempotent.internal.result.ResultFormat;
import io.lockonce.idempotent.internal.result.ResultFormats;
import io.lockonce.idempotent.internal.store.RecordClaim;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.StoredRecord;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.core.ResolvableType;

/** The {@link IdempotencyTemplate}, and what the annotations run on. */
public final class IdempotencyEngine implements IdempotencyTemplate {

    private static final Logger log = LoggerFactory.getLogger(IdempotencyEngine.class);

    private final IdempotencySettings defaults;
    private final RecordStoreRegistry stores;
    private final Callers callers;
    private final RecordIds ids;
    private final ResultFormats results;
    private final FailureDetectors failures;
    private final RowChangeExecutor changes;
    private final Observations observations;
    private final IssuedTokens tokens;
    private final DuplicateWaiter duplicateWaiter = new DuplicateWaiter();
    private final String ownerPrefix = UUID.randomUUID() + ".";
    private final AtomicLong owners = new AtomicLong();

    /** Creates the engine. */
    public IdempotencyEngine(
            IdempotencySettings defaults,
            RecordStoreRegistry stores,
            Callers callers,
            ResultFormats results,
            FailureDetectors failures,
            RowChangeExecutor changes,
            Observations observations) {
        this.defaults = defaults;
        this.stores = stores;
        this.callers = callers;
        this.results = results;
        this.failures = failures;
        this.changes = changes;
        this.observations = observations;
        ids = new RecordIds(defaults.application(), results.json());
        tokens = new IssuedTokens(stores.main(), defaults);
    }

    @Override
    @SuppressWarnings({"unchecked", "NullAway"}) // A replay has the declared type, and is null where the work's was.
    public <T, E extends Throwable> T execute(
            IdempotencyRequest request, ParameterizedTypeReference<T> resultType, IdempotentWork<T, E> work) throws E {
        Recorder recorder = stores.recorder(request.settings(), null, null);
        ResultFormat format = results.format(ResolvableType.forType(resultType), work.getClass());
        CallResult callResult =
                observations.observe(request.settings().name(), () -> execute(request, recorder, format, work::run));
        if (callResult.thrown() != null) {
            throw (E) callResult.thrown();
        }
        return (T) callResult.result();
    }

    /**
     * As the template's method, with the recorder and format that a method's declaration asks for. The caller
     * observes it.
     */
    public CallResult execute(IdempotencyRequest request, Recorder recorder, ResultFormat format, Work work) {
        Settings asked = request.settings();
        Identity user = callers.admit(request);
        Duration retention = defaults.retentionOf(asked);
        if (asked.strategy() == Strategy.TOKEN) {
            Optional<Duration> lifetime = tokens.lifetime(request, user.scope());
            if (lifetime.isEmpty()
                    && asked.anonymous()
                    && recorder.store()
                            .findAsCaller(ids.of(asked, user.scope()))
                            .isEmpty()) {
                // The visitor may have been given a session since the token.
                user = new Identity(new Caller(user.scope().tenant(), null), user.digest(), user.mayRead());
                lifetime = tokens.lifetime(request, user.scope());
            }
            if (lifetime.isEmpty()) {
                Call call = call(request, ids.of(asked, user.scope()), user, retention, format, work);
                return replay(
                        call,
                        recorder.store()
                                .findAsCaller(call.claim().id())
                                .orElseThrow(() -> IssuedTokens.refusal(request)),
                        format);
            }
            // A use that was forgotten sooner than its token could be repeated.
            retention = Collections.max(List.of(retention, lifetime.get()));
        }
        boolean submit = asked.strategy() == Strategy.SUBMIT;
        String id = submit ? ids.ofSubmit(asked, user, recorder.store()) : ids.of(asked, user.scope());
        Call call = call(request, id, user, retention, format, work);
        SubmitHistory history = submit ? SubmitHistory.arrive(call, recorder, ids.ofLastSubmit(asked, user)) : null;
        DuplicateWaiter.Try once =
                history == null ? recorder::attempt : (same, contended) -> history.attempt(contended);
        Attempt attempt = duplicateWaiter.await(call, once, waitTime(request));
        return attempt instanceof Attempt.Taken taken
                ? replay(call, Objects.requireNonNull(taken.record()), format)
                : ((Attempt.Ran) attempt).callResult();
    }

    /**
     * Prepares a call by key whose work is asynchronous. It reads the payload, which can block, but not the store.
     *
     * @param context looks up what is known of the call's request
     * @param recorder one for a lease, with no transaction
     * @param begun as {@link Work#hasBegun}
     */
    public AsyncCall prepare(
            IdempotencyRequest request,
            Caller caller,
            Function<Object, @Nullable Object> context,
            Recorder recorder,
            ResultFormat format,
            BooleanSupplier begun) {
        Identity user = callers.admit(
                request, caller, () -> callers.credentials(key -> key == Caller.class ? caller : context.apply(key)));
        return new AsyncCall(
                work -> call(
                        request,
                        ids.of(request.settings(), user.scope()),
                        user,
                        defaults.retentionOf(request.settings()),
                        format,
                        Work.of(work, begun)),
                (LeaseRecorder) recorder,
                duplicateWaiter,
                waitTime(request),
                (call, taken) -> replay(call, Objects.requireNonNull(taken.record()), format));
    }

    private Call call(
            IdempotencyRequest request, String id, Identity user, Duration retention, ResultFormat format, Work work) {
        Settings asked = request.settings();
        String fingerprint = Fingerprint.of(asked.payload(), results.json());
        RecordClaim claim = new RecordClaim(
                id,
                ownerPrefix + owners.incrementAndGet(),
                fingerprint,
                user.digest(),
                defaults.leaseTime(),
                asked.onUnknownOutcome() == UnknownOutcome.RETRY);
        return new Call(
                request,
                claim,
                record -> user.mayRead().test(record)
                        && record.fingerprint()
                                .equals(
                                        record.format() == 1
                                                ? Fingerprint.ofFormatOne(asked.payload(), results.json())
                                                : fingerprint),
                bounded(retention),
                work,
                failures.or(asked.failureWhen()),
                (callResult, store) -> encode(request, format, callResult, store));
    }

    private String encode(IdempotencyRequest request, ResultFormat format, CallResult callResult, RecordStore store) {
        Throwable thrown = callResult.thrown();
        if (thrown != null) {
            return results.none(
                    "it committed in spite of its " + thrown.getClass().getSimpleName());
        }
        String text = results.encode(request, format, callResult.result());
        if (store.fits(text)) {
            return text;
        }
        log.error("{} has a result over the database's max_allowed_packet; duplicates will get an error", request);
        return results.none("its result was too large to store");
    }

    private Duration waitTime(IdempotencyRequest request) {
        return Objects.requireNonNullElse(request.settings().waitTime(), defaults.waitTime());
    }

    @Override
    public <T, E extends Throwable> Outcome<T> transition(TransitionRequest<?> request, IdempotentWork<T, E> work)
            throws E {
        return IdempotencyEngine.<T, E>typed(() -> changes.at(null, null).run(request, work::run));
    }

    @Override
    public <T, E extends Throwable> Outcome<T> change(VersionRequest request, IdempotentWork<T, E> work) throws E {
        return IdempotencyEngine.<T, E>typed(() -> changes.at(null, null).run(request, work::run));
    }

    @SuppressWarnings("unchecked") // The result and any checked exception are the work's own.
    private static <T, E extends Throwable> Outcome<T> typed(IdempotentWork<Outcome<?>, Throwable> change) throws E {
        try {
            return (Outcome<T>) change.run();
        } catch (Throwable thrown) {
            throw (E) thrown;
        }
    }

    @Override
    public String issueToken(String name) {
        return named(name, () -> tokens.issue(name, callers.current()));
    }

    @Override
    public KeyState lookUp(IdempotencyRequest request) {
        return named(request, () -> locate(request).map(LocatedRecord::state).orElse(KeyState.ABSENT));
    }

    @Override
    public boolean forget(IdempotencyRequest request) {
        return named(request, () -> deleteUnlessRunning(request));
    }

    private boolean deleteUnlessRunning(IdempotencyRequest request) {
        LocatedRecord found = locate(request).orElse(null);
        if (found != null && found.state() == KeyState.RUNNING) {
            throw new IdempotencyInProgressException(request + " is running, and cannot be forgotten yet.");
        }
        return found != null && found.delete();
    }

    @Override
    public boolean abort(IdempotencyRequest request) {
        return named(request, () -> locate(request).filter(LocatedRecord::abort).isPresent());
    }

    @Override
    public void resolve(IdempotencyRequest request, @Nullable Object result) {
        String text = results.resolved(request, result);
        boolean resolved = named(
                request,
                () -> locate(request)
                        .filter(found -> found.state() == KeyState.OUTCOME_UNKNOWN
                                && found.complete(text, defaults.retentionOf(request.settings())))
                        .isPresent());
        if (!resolved) {
            throw new IllegalStateException(
                    request + " has no unknown outcome to resolve: it is " + lookUp(request) + ".");
        }
    }

    private static <T> T named(IdempotencyRequest request, Supplier<T> action) {
        return named(request.settings().name(), action);
    }

    /** Names the operation in an exception of an action that is not observed. */
    private static <T> T named(String operation, Supplier<T> action) {
        try {
            return action.get();
        } catch (IdempotencyException e) {
            e.initOperation(operation);
            throw e;
        }
    }

    private CallResult replay(Call call, StoredRecord record, ResultFormat format) {
        IdempotencyRequest request = call.request();
        if (!call.isSameRequest().test(record)) {
            throw new IdempotencyConflictException(request + " has been used with another payload or by another user.");
        }
        return switch (record.state()) {
            case COMPLETED ->
                new CallResult(results.decode(request, format, record.result()), null, CallOutcome.REPLAYED);
            case OUTCOME_UNKNOWN ->
                throw new IdempotencyOutcomeUnknownException(request
                        + " began earlier, and may or may not have taken effect. It is refused until"
                        + " somebody resolves it.");
            default -> throw DuplicateWaiter.stillRunning(request);
        };
    }

    /** Finds the request's record, in whichever store has it. */
    public Optional<LocatedRecord> locate(IdempotencyRequest request) {
        String id = ids.of(request.settings(), callers.scopeOf(request));
        return stores.all().stream()
                .flatMap(leases -> LocatedRecord.in(leases, id).stream())
                .findFirst();
    }

    static Duration bounded(Duration retention) {
        return retention.equals(IdempotencyRequest.FOREVER) ? RecordClaim.NEVER : retention;
    }
}
