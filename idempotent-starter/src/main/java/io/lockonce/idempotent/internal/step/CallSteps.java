package io.lockonce.idempotent.internal.step;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockonce.idempotent.IdempotencyOutcomeUnknownException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyRequest.Strategy;
import io.lockonce.idempotent.IdempotentCall;
import io.lockonce.idempotent.IdempotentWork;
import io.lockonce.idempotent.UnknownOutcome;
import io.lockonce.idempotent.internal.lease.LeasedCall;
import io.lockonce.idempotent.internal.payload.Sha256;
import io.lockonce.idempotent.internal.result.ListedExceptions;
import io.lockonce.idempotent.internal.result.ResultFormat;
import io.lockonce.idempotent.internal.result.ResultFormats;
import io.lockonce.idempotent.internal.store.CallProgress;
import io.lockonce.idempotent.internal.store.CallProgress.State;
import io.lockonce.idempotent.internal.store.CallProgress.Step;
import io.lockonce.idempotent.internal.store.jdbc.JdbcRecordStore;
import io.lockonce.idempotent.internal.transaction.CallTransaction;
import io.lockonce.idempotent.internal.transaction.ManagedDatabase;
import io.lockonce.idempotent.internal.transaction.StepConnections;
import io.lockonce.idempotent.internal.transaction.TransactionPlan;
import io.lockonce.internal.Keys;
import io.lockonce.support.transaction.TransactionTracker;
import java.time.Instant;
import java.util.HashSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/**
 * Runs the steps of one call. They are kept in the call's own record, and only its owner can write them. So a call that
 * another has taken over can record nothing, and the steps end when the record is completed or expires.
 */
public final class CallSteps implements IdempotentCall {

    private static final int MAX_STEPS = 100;

    private final IdempotencyRequest request;
    private final LeasedCall lease;
    private final ResultFormats results;
    private final Supplier<TransactionPlan> plan;

    /** Also makes the fields below visible to the thread that runs the next step. */
    private final AtomicBoolean inStep = new AtomicBoolean();

    private final Set<String> returned = new HashSet<>();
    private CallProgress progress;
    private volatile @Nullable Throwable harmless;

    /** The step that runs now. */
    private record Running<T>(String name, Class<T> type, ResultFormat format) {

        Step as(State state, String result) {
            return new Step(name, state, System.currentTimeMillis(), result);
        }
    }

    /** Runs a step that has not finished, given what an earlier try has recorded of it. */
    @FunctionalInterface
    private interface Runner<T, E extends Throwable> {
        T run(Running<T> step, @Nullable Step earlier) throws E;
    }

    /**
     * Reads the steps of earlier tries, if there were any.
     *
     * @param fresh the progress of a call that has none yet
     * @param plan returns the transaction of a local step, or throws if the application has no database
     */
    public CallSteps(
            IdempotencyRequest request,
            LeasedCall lease,
            CallProgress fresh,
            ResultFormats results,
            Supplier<TransactionPlan> plan) {
        if (request.settings().strategy() == Strategy.SUBMIT) {
            throw new IllegalStateException(request + " guards against a double submit, which has no key that a retry"
                    + " could go on with. For steps, use @Idempotent.");
        }
        if (request.settings().onUnknownOutcome() == UnknownOutcome.REJECT) {
            throw new IllegalStateException(request + " has steps and onUnknownOutcome = REJECT, which would refuse the"
                    + " retry that goes on with them. Remove it, and use outsideOnce for a provider with no key.");
        }
        this.request = request;
        this.lease = lease;
        this.results = results;
        this.plan = plan;
        progress = lease.earlierProgress()
                .map(earlier -> earlier.rerun() ? earlier : fresh.after(earlier))
                .orElse(fresh);
    }

    /** Never change how it is worked out: a retry after an upgrade would be a new request to the provider. */
    static String outgoingKey(String id, String fingerprint, String step) {
        return Sha256.of("OUTGOING", id, fingerprint, step).substring(0, 32);
    }

    @Override
    public <T, E extends Throwable> T local(String name, Class<T> resultType, IdempotentWork<T, E> work) throws E {
        return this.<T, E>step(name, resultType, work, (step, earlier) -> {
            requireUnblocked(earlier);
            return StepConnections.<T, E>releaseAfter(() -> lease.<T, E>runLocalStep(() -> inTransaction(step, work)));
        });
    }

    @Override
    @SuppressWarnings("NullAway") // Null is the only Void.
    public <E extends Throwable> void local(String name, LocalAction<E> work) throws E {
        local(name, Void.class, () -> {
            work.run();
            return null;
        });
    }

    @Override
    public <T, E extends Throwable> T outside(String name, Class<T> resultType, OutsideWork<T, E> work) throws E {
        return this.<T, E>step(name, resultType, work, (step, earlier) -> {
            requireUnblocked(earlier);
            // Any recorded step keeps the record and lists the call after a crash, so only the first needs this write.
            return send(step, progress.steps().isEmpty() ? State.SENT : null, work);
        });
    }

    @Override
    public <T, E extends Throwable> T outsideOnce(String name, Class<T> resultType, OutsideWork<T, E> work) throws E {
        return this.<T, E>step(name, resultType, work, (step, earlier) -> {
            if (earlier != null) {
                throw refuseUnknown(earlier);
            }
            return send(step, State.SENT_ONCE, work);
        });
    }

    @Override
    public <T, E extends Throwable> T outsideOnce(
            String name, Class<T> resultType, OutsideWork<T, E> work, LookUp<T, E> lookUp) throws E {
        return this.<T, E>step(name, resultType, work, (step, earlier) -> {
            Optional<T> found = earlier == null
                    ? Optional.empty()
                    : lookUp.find(outgoingKey(step), Instant.ofEpochMilli(earlier.began()));
            return found.isPresent() ? finish(step, found.get()) : send(step, State.SENT_ONCE, work);
        });
    }

    @Override
    public <E extends Throwable> E hadNoEffect(E exception) {
        harmless = exception;
        return exception;
    }

    @SuppressWarnings("ReferenceEquality") // Only the very object was marked.
    private boolean isHarmless(Throwable thrown) {
        return thrown == harmless;
    }

    private <T, E extends Throwable> T step(String name, Class<T> type, Object work, Runner<T, E> runner) throws E {
        Keys.requireValid("step's name", name);
        if (!inStep.compareAndSet(false, true)) {
            throw misuse(name, "begins while another step runs. Run steps one after another.");
        }
        try {
            requireAllowed(name);
            harmless = null;
            Step earlier = progress.step(name).orElse(null);
            Running<T> step = new Running<>(name, type, results.formatOfStep(name, type, work.getClass()));
            T result = earlier != null && earlier.hasEnded()
                    ? this.<T, E>replay(step, earlier)
                    : runAndRecord(step, earlier, runner);
            returned.add(name);
            return result;
        } finally {
            inStep.set(false);
        }
    }

    private void requireAllowed(String name) {
        if (returned.contains(name)) {
            throw misuse(name, "is used twice. Give each step a name of its own.");
        }
        if (progress.steps().size() >= MAX_STEPS && progress.step(name).isEmpty()) {
            throw misuse(name, "is over the limit of " + MAX_STEPS + " steps. Split the work into several calls.");
        }
        if (CallTransaction.isCurrentImplied()) {
            throw misuse(
                    name,
                    "is inside a transaction that Lockonce has opened for an enclosing call. Set transactional = false"
                            + " on that call, or lockonce.idempotent.http.transactional=false for a covered path.");
        }
        if (TransactionTracker.inTransaction() || TransactionSynchronizationManager.isActualTransactionActive()) {
            throw misuse(
                    name,
                    "is inside a transaction, whose rollback would undo what the step has recorded. Take"
                            + " @Transactional off the method and its callers: each local step has its own.");
        }
        lease.requireWritable();
    }

    private void requireUnblocked(@Nullable Step earlier) {
        if (earlier != null && earlier.blocks()) {
            throw refuseUnknown(earlier);
        }
    }

    /** An exception that is the step's outcome is recorded, so that a retry takes the same way after it. */
    private <T, E extends Throwable> T runAndRecord(Running<T> step, @Nullable Step earlier, Runner<T, E> runner)
            throws E {
        try {
            return runner.run(step, earlier);
        } catch (Throwable thrown) {
            boolean committing = progress.step(step.name)
                    .filter(now -> now.state() == State.COMMITTING)
                    .isPresent();
            if (committing) {
                lease.cutShort();
            } else if (ListedExceptions.isRecorded(request, thrown) && !isHarmless(thrown)) {
                Step ended = step.as(State.FINISHED, results.encodeThrown(request, thrown));
                saveDespite(thrown, limited(step, progress.with(ended)));
            }
            throw thrown;
        }
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // It is what the work has returned or thrown, null included.
    private <T, E extends Throwable> T replay(Running<T> step, Step finished) throws E {
        // Any other missing result may have been an exception.
        if (ClassUtils.isVoidType(step.type) && finished.result().equals(results.resolvedByOperator(null))) {
            return null;
        }
        Object result;
        try {
            result = results.decodeStep(request, describe(step.name), step.format, finished.result());
        } catch (IdempotencyOutcomeUnknownException unreadable) {
            lease.cutShort();
            // The record must not expire now: the next retry would run every step again.
            if (finished.state() == State.FINISHED) {
                saveDespite(unreadable, progress.with(step.as(State.UNREADABLE, finished.result())));
            }
            throw unreadable;
        }
        if (finished.state() == State.UNREADABLE) {
            save(progress.with(step.as(State.FINISHED, finished.result())));
        }
        if (result instanceof ResultFormats.Thrown recorded) {
            throw (E) recorded.exception();
        }
        return (T) result;
    }

    /** Records the step as {@code before}, unless that is null, and calls the provider. */
    private <T, E extends Throwable> T send(Running<T> step, @Nullable State before, OutsideWork<T, E> work) throws E {
        if (before != null) {
            saveIntent(step, before);
        }
        T result;
        try {
            result = work.run(outgoingKey(step));
        } catch (Throwable thrown) {
            if (before != null && isHarmless(thrown)) {
                saveDespite(thrown, progress.without(step.name));
            }
            throw thrown;
        }
        return finish(step, result);
    }

    /** A failure to save does not hide the step's own exception. */
    private void saveDespite(Throwable cause, CallProgress next) {
        try {
            save(next);
        } catch (RuntimeException e) {
            cause.addSuppressed(e);
        }
    }

    /** The provider has acted, so the step is finished even if its result cannot be kept. */
    private <T> T finish(Running<T> step, T result) {
        CallProgress next = finished(step, result);
        save(result == null ? next : limited(step, next));
        return result;
    }

    private CallProgress limited(Running<?> step, CallProgress next) {
        return fits(next) ? next : progress.with(step.as(State.FINISHED, results.tooLarge(request)));
    }

    private <T, E extends Throwable> T inTransaction(Running<T> step, IdempotentWork<T, E> work) throws E {
        ManagedDatabase database = plan.get().database();
        boolean atomic =
                lease.store() instanceof JdbcRecordStore jdbc && (!database.isRouted() || jdbc.isIn(database.target()));
        CallTransaction transaction = plan.get().begin();
        T result;
        CallProgress next;
        try {
            result = transaction.runStep(work);
            if (transaction.isRollbackOnly()) {
                throw Objects.requireNonNullElseGet(
                        transaction.obstacle(),
                        () -> new UnexpectedRollbackException(describe(step.name)
                                + " was rolled back, as its transaction was marked rollback-only."));
            }
            transaction.flush();
            next = finished(step, result).after(progress);
            if (!fits(next)
                    || !results.hasResult(next.step(step.name).orElseThrow().result())) {
                throw misuse(step.name, "has a result that is too large or cannot be stored. Return an id instead.");
            }
            if (atomic) {
                lease.saveProgressInTransaction(database.source(), next);
            } else {
                saveIntent(step, State.COMMITTING);
            }
        } catch (Throwable thrown) {
            transaction.rollBack(thrown);
            throw thrown;
        }
        transaction.commit();
        if (atomic) {
            lease.progressCommitted();
            progress = next;
        } else {
            save(next);
        }
        return result;
    }

    private <T> CallProgress finished(Running<T> step, T result) {
        return progress.with(step.as(State.FINISHED, results.encode(request, step.format, result)));
    }

    private boolean fits(CallProgress next) {
        int bytes = 0;
        for (Step step : next.steps()) {
            bytes += step.result().getBytes(UTF_8).length;
        }
        return bytes <= results.maxBytes() && lease.store().fits(next.text());
    }

    private void save(CallProgress next) {
        CallProgress saved = next.after(progress);
        lease.saveProgress(saved);
        progress = saved;
    }

    private void saveIntent(Running<?> step, State state) {
        CallProgress intent = progress.with(step.as(state, "")).after(progress);
        lease.saveIntent(intent, progress);
        progress = intent;
    }

    private String outgoingKey(Running<?> step) {
        return outgoingKey(lease.id(), lease.fingerprint(), step.name);
    }

    private IdempotencyOutcomeUnknownException refuseUnknown(Step step) {
        lease.cutShort();
        return new IdempotencyOutcomeUnknownException(describe(step.name())
                + " began earlier, and may or may not have taken effect. It is refused until somebody resolves it.");
    }

    private IllegalStateException misuse(String name, String problem) {
        return new IllegalStateException(describe(name) + " " + problem);
    }

    private String describe(String name) {
        return request + ": step " + Keys.quote(name);
    }
}
