package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.IdempotencyConflictException;
import io.lockonce.idempotent.IdempotencyOutcomeUnknownException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyRequest.Settings;
import io.lockonce.idempotent.IdempotencyRequest.Strategy;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.UnknownOutcome;
import io.lockonce.idempotent.internal.caller.Identity;
import io.lockonce.idempotent.internal.caller.IdentityResolver;
import io.lockonce.idempotent.internal.payload.Fingerprint;
import io.lockonce.idempotent.internal.result.ListedExceptions;
import io.lockonce.idempotent.internal.result.ResultFormat;
import io.lockonce.idempotent.internal.result.ResultFormats;
import io.lockonce.idempotent.internal.step.CallSteps;
import io.lockonce.idempotent.internal.store.CallProgress;
import io.lockonce.idempotent.internal.store.CallerWait;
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
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a call once for its key, or replays it. The annotations and the template both call it. */
public final class IdempotencyEngine {

    private static final Logger log = LoggerFactory.getLogger(IdempotencyEngine.class);

    private final IdempotencySettings defaults;
    private final RecordStoreRegistry stores;
    private final IdentityResolver callers;
    private final RecordIds ids;
    private final ResultFormats results;
    private final FailureDetectors failures;
    private final IssuedTokens tokens;
    private final DuplicateWaiter duplicateWaiter = new DuplicateWaiter();
    private final String ownerPrefix = UUID.randomUUID() + ".";
    private final AtomicLong owners = new AtomicLong();

    /** Creates the engine. */
    public IdempotencyEngine(
            IdempotencySettings defaults,
            RecordStoreRegistry stores,
            IdentityResolver callers,
            ResultFormats results,
            FailureDetectors failures,
            IssuedTokens tokens) {
        this.defaults = defaults;
        this.stores = stores;
        this.callers = callers;
        this.results = results;
        this.failures = failures;
        this.tokens = tokens;
        ids = new RecordIds(defaults.application(), results.json());
    }

    /** Claims the record and runs the work, or else waits for the first call and replays it. It observes nothing. */
    public CallResult execute(IdempotencyRequest request, Recorder recorder, ResultFormat format, Work work) {
        long deadline = System.nanoTime() + waitTime(request).toNanos();
        return CallerWait.until(deadline, () -> runOrReplay(request, recorder, format, work));
    }

    private CallResult runOrReplay(IdempotencyRequest request, Recorder recorder, ResultFormat format, Work work) {
        Settings asked = request.settings();
        Identity user = callers.admit(request);
        Duration retention = retentionOf(request);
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
                PreparedCall call = call(request, ids.of(asked, user.scope()), user, retention, format, work);
                return replay(
                        call,
                        recorder.store()
                                .findAsCaller(call.claim().id())
                                .orElseThrow(() -> IssuedTokens.refusal(request)),
                        format);
            }
            // The record must last as long as the token, or the token could be used again.
            retention = Collections.max(List.of(retention, lifetime.get()));
        }
        boolean submit = asked.strategy() == Strategy.SUBMIT;
        String id = submit ? ids.ofSubmit(asked, user, recorder.store()) : ids.of(asked, user.scope());
        PreparedCall call = call(request, id, user, retention, format, work);
        SubmitHistory history = submit ? SubmitHistory.arrive(call, recorder, ids.ofLastSubmit(asked, user)) : null;
        DuplicateWaiter.Try once =
                history == null ? recorder::attempt : (same, contended) -> history.attempt(contended);
        Attempt attempt = duplicateWaiter.await(
                call,
                (same, contended) -> DuplicateRejection.unlessRunning(call, recorder, once.attempt(call, contended)),
                waitTime(request));
        return attempt instanceof Attempt.Taken taken
                ? replay(call, Objects.requireNonNull(taken.record()), format)
                : ((Attempt.Ran) attempt).callResult();
    }

    /**
     * Prepares a call by key whose work is asynchronous. It reads the payload, which can block, but not the store.
     *
     * @param context looks up what is known of the call's request
     * @param recorder one for a lease, with no transaction
     * @param begun as in {@link Work}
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
                        retentionOf(request),
                        format,
                        new Work(work, begun, () -> {})),
                (LeaseRecorder) recorder,
                duplicateWaiter,
                waitTime(request),
                (call, taken) -> replay(call, Objects.requireNonNull(taken.record()), format));
    }

    private PreparedCall call(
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
        return new PreparedCall(
                request,
                // With no steps either, a call whose outcome can stay unknown must be found in the list.
                claim.rerun() ? claim : claim.with(progress(request, user, retention)),
                record -> user.mayRead().test(record)
                        && (record.format() == 1
                                ? Fingerprint.matchesFormatOne(record.fingerprint(), asked.payload(), results.json())
                                : record.fingerprint().equals(fingerprint)),
                bounded(retention),
                work,
                failures.or(asked.failureWhen()),
                (callResult, store) -> encode(request, format, callResult, store),
                lease -> new CallSteps(
                        request,
                        lease,
                        progress(request, user, retention),
                        results,
                        () -> stores.databases().impliedPlan(null)));
    }

    /** Describes the call for an operator. A token and a session's id are secrets. */
    private CallProgress progress(IdempotencyRequest request, Identity user, Duration retention) {
        Settings asked = request.settings();
        Caller scope = user.scope();
        boolean keyed = asked.strategy() == Strategy.KEY || asked.strategy() == Strategy.CLIENT_KEY;
        boolean session = scope.user() != null && scope.user().startsWith(IdentityResolver.SESSION_USER);
        return new CallProgress(
                System.currentTimeMillis(),
                0,
                defaults.application(),
                asked.name(),
                keyed ? asked.key() : null,
                session ? new Caller(scope.tenant(), null) : scope,
                asked.consumerGroup(),
                asked.onUnknownOutcome() == UnknownOutcome.RETRY,
                bounded(retention),
                List.of());
    }

    private String encode(IdempotencyRequest request, ResultFormat format, CallResult callResult, RecordStore store) {
        Throwable thrown = callResult.thrown();
        if (thrown != null && !ListedExceptions.isRecorded(request, thrown)) {
            return results.none(
                    "it committed in spite of its " + thrown.getClass().getSimpleName());
        }
        if (DuplicateRejection.appliesTo(request)) {
            return results.none("it kept no result, since it rejected duplicates");
        }
        String text = thrown != null
                ? results.encodeThrown(request, thrown)
                : results.encode(request, format, callResult.result());
        if (store.fits(text)) {
            return text;
        }
        log.error("{} has a result over the database's max_allowed_packet; duplicates will get an error", request);
        return results.none("its result was too large to store");
    }

    private Duration waitTime(IdempotencyRequest request) {
        return Objects.requireNonNullElse(request.settings().waitTime(), defaults.waitTime());
    }

    /** Returns a new token for the current caller. */
    public String issueToken(String name) {
        return tokens.issue(name, callers.current());
    }

    /** Returns how long the request's record is kept once it is complete. */
    public Duration retentionOf(IdempotencyRequest request) {
        return defaults.retentionOf(request.settings());
    }

    private CallResult replay(PreparedCall call, StoredRecord record, ResultFormat format) {
        IdempotencyRequest request = call.request();
        if (!call.isSameRequest().test(record)) {
            throw new IdempotencyConflictException(request + " has been used with another payload or by another user.");
        }
        if (DuplicateRejection.appliesTo(request) && record.state() != KeyState.OUTCOME_UNKNOWN) {
            throw DuplicateRejection.of(request, record.state() == KeyState.COMPLETED);
        }
        return switch (record.state()) {
            case COMPLETED -> {
                Object result = results.decode(request, format, record.result());
                yield result instanceof ResultFormats.Thrown recorded
                        ? new CallResult(null, recorded.exception(), OutcomeTag.REPLAYED)
                        : new CallResult(result, null, OutcomeTag.REPLAYED);
            }
            case OUTCOME_UNKNOWN ->
                throw new IdempotencyOutcomeUnknownException(request
                        + " began earlier, and may or may not have taken effect. It is refused until"
                        + " somebody resolves it.");
            default -> throw DuplicateWaiter.stillRunning(request);
        };
    }

    /** Finds the request's record, in whichever database of its store has it. */
    public Optional<RecordHandle> locate(IdempotencyRequest request) {
        String id = ids.of(request.settings(), callers.scopeOf(request));
        return stores.of(request.settings()).all().stream()
                .flatMap(leases ->
                        RecordHandle.in(leases, id)
                                .or(() -> RecordHandle.in(leases, RecordedExceptions.idFor(id)))
                                .stream())
                .findFirst();
    }

    static Duration bounded(Duration retention) {
        return retention.equals(IdempotencyRequest.FOREVER) ? RecordClaim.NEVER : retention;
    }
}
