package io.lockonce.idempotent.engine;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.CallerResolver;
import io.lockonce.idempotent.IdempotencyCallerException;
import io.lockonce.idempotent.IdempotencyConflictException;
import io.lockonce.idempotent.IdempotencyInProgressException;
import io.lockonce.idempotent.IdempotencyOutcomeUnknownException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyRequest.Settings;
import io.lockonce.idempotent.IdempotencyRequest.Strategy;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.IdempotentWork;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.Outcome;
import io.lockonce.idempotent.ResultCodec;
import io.lockonce.idempotent.TransitionRequest;
import io.lockonce.idempotent.UnknownOutcome;
import io.lockonce.idempotent.VersionRequest;
import io.lockonce.idempotent.result.Fingerprint;
import io.lockonce.idempotent.result.ResultFormat;
import io.lockonce.idempotent.result.Sha256;
import io.lockonce.idempotent.result.ValueFormat;
import io.lockonce.idempotent.store.RecordClaim;
import io.lockonce.idempotent.store.StoredRecord;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.core.ResolvableType;

/** The {@link IdempotencyTemplate}, and what the annotations run on. */
public final class IdempotencyEngine implements IdempotencyTemplate {

    /** How the name of a user begins who is known by an HTTP session alone. No principal's name can. */
    public static final String SESSION_USER = "\0session ";

    private final IdempotencySettings defaults;
    private final Stores stores;
    private final CallerResolver callers;
    private final ResultCodec codec;
    private final Failures failures;
    private final Changes changes;
    private final Observations observations;
    private final Tokens tokens;
    private final Duplicates duplicates = new Duplicates();
    private final String ownerPrefix = UUID.randomUUID() + ".";
    private final AtomicLong owners = new AtomicLong();

    /** Creates the engine. */
    public IdempotencyEngine(
            IdempotencySettings defaults,
            Stores stores,
            CallerResolver callers,
            ResultCodec codec,
            Failures failures,
            Changes changes,
            Observations observations) {
        this.defaults = defaults;
        this.stores = stores;
        this.callers = callers;
        this.codec = codec;
        this.failures = failures;
        this.changes = changes;
        this.observations = observations;
        tokens = new Tokens(stores.main(), defaults);
    }

    @Override
    @SuppressWarnings({"unchecked", "NullAway"}) // A replay has the declared type, and is null where the work's was.
    public <T, E extends Throwable> T execute(
            IdempotencyRequest request, ParameterizedTypeReference<T> resultType, IdempotentWork<T, E> work) throws E {
        Recorder recorder = stores.recorder(request.settings(), null, null);
        ResultFormat format = new ValueFormat(codec, ResolvableType.forType(resultType));
        Ending ending =
                observations.observe(request.settings().name(), () -> execute(request, recorder, format, work::run));
        if (ending.thrown() != null) {
            throw (E) ending.thrown();
        }
        return (T) ending.result();
    }

    /**
     * As the template's method, with the recorder and format that a method's declaration asks for. The caller
     * observes it.
     */
    public Ending execute(IdempotencyRequest request, Recorder recorder, ResultFormat format, Work work) {
        Settings asked = request.settings();
        Caller caller = admittedCaller(request);
        Duration retention = retention(request);
        if (asked.strategy() == Strategy.TOKEN) {
            Optional<Duration> lifetime = tokens.lifetime(request, caller);
            if (lifetime.isEmpty()
                    && asked.anonymous()
                    && recorder.store().find(id(request, caller, "")).isEmpty()) {
                // The visitor may have been given a session since the token.
                caller = new Caller(caller.tenant(), null);
                lifetime = tokens.lifetime(request, caller);
            }
            if (lifetime.isEmpty()) {
                RecordClaim claim = claim(request, caller);
                StoredRecord used = recorder.store().find(claim.id()).orElseThrow(() -> Tokens.refusal(request));
                return replay(request, claim, used, format);
            }
            // A use that was forgotten sooner than its token could be repeated.
            retention = Collections.max(List.of(retention, lifetime.get()));
        }
        Call call = call(request, caller, retention, format, work);
        Attempt attempt = duplicates.await(call, recorder::attempt, waitTime(request));
        return attempt instanceof Attempt.Taken taken ? replay(call, taken, format) : ((Attempt.Ran) attempt).ending();
    }

    /**
     * Prepares a call by key whose work is asynchronous. It reads the payload, which can block, but not the store.
     *
     * @param recorder one for a lease, with no transaction
     */
    public AsyncCall prepare(IdempotencyRequest request, Recorder recorder, ResultFormat format) {
        Caller caller = admittedCaller(request);
        return new AsyncCall(
                work -> call(request, caller, retention(request), format, work),
                (LeaseRecorder) recorder,
                duplicates,
                waitTime(request),
                (call, taken) -> replay(call, taken, format));
    }

    private Call call(IdempotencyRequest request, Caller caller, Duration retention, ResultFormat format, Work work) {
        return new Call(
                request,
                claim(request, caller),
                bounded(retention),
                work,
                failures.or(request.settings().failureWhen()),
                ending -> Results.encode(request, format, ending, defaults.maxResultBytes()));
    }

    private Duration retention(IdempotencyRequest request) {
        return Objects.requireNonNullElse(request.settings().retention(), defaults.retention());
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
        return tokens.issue(name, callers.resolve());
    }

    @Override
    public KeyState lookUp(IdempotencyRequest request) {
        return locate(request).map(LocatedRecord::state).orElse(KeyState.ABSENT);
    }

    @Override
    public boolean forget(IdempotencyRequest request) {
        LocatedRecord found = locate(request).orElse(null);
        if (found != null && found.state() == KeyState.RUNNING) {
            throw new IdempotencyInProgressException(request + " is running, and cannot be forgotten yet.");
        }
        return found != null && found.delete();
    }

    @Override
    public void resolve(IdempotencyRequest request, @Nullable Object result) {
        ResultFormat format = new ValueFormat(codec, ResolvableType.forClass(Object.class));
        String text = Results.encode(request, format, new Ending(result, null), defaults.maxResultBytes());
        LocatedRecord found = locate(request).orElse(null);
        if (found == null || found.state() != KeyState.OUTCOME_UNKNOWN || !found.complete(text, retention(request))) {
            throw new IllegalStateException(
                    request + " has no unknown outcome to resolve: it is " + lookUp(request) + ".");
        }
    }

    private static Ending replay(Call call, Attempt.Taken taken, ResultFormat format) {
        return replay(call.request(), call.claim(), Objects.requireNonNull(taken.record()), format);
    }

    private static Ending replay(
            IdempotencyRequest request, RecordClaim claim, StoredRecord record, ResultFormat format) {
        if (!record.user().equals(claim.user()) || !record.fingerprint().equals(claim.fingerprint())) {
            throw new IdempotencyConflictException(request + " has been used with another payload or by another user.");
        }
        return switch (record.state()) {
            case COMPLETED -> new Ending(Results.decode(request, format, record.result()), null, Fate.REPLAYED);
            case OUTCOME_UNKNOWN ->
                throw new IdempotencyOutcomeUnknownException(request
                        + " began earlier and was never heard of again. It is refused until somebody resolves it.");
            default -> throw Duplicates.stillRunning(request);
        };
    }

    private Caller admittedCaller(IdempotencyRequest request) {
        Settings asked = request.settings();
        Caller caller = caller(request);
        if (asked.strategy() != Strategy.KEY && caller.user() == null && !asked.anonymous()) {
            throw new IdempotencyCallerException(request + " needs to know its user. Sign in, or if the operation is"
                    + " open to anybody, declare it with anonymous = true.");
        }
        return caller;
    }

    private Caller caller(IdempotencyRequest request) {
        Settings asked = request.settings();
        Caller caller = Objects.requireNonNullElseGet(asked.caller(), callers::resolve);
        // A guest can gain a session between two tries of one key, and must not then become somebody else.
        boolean guest = asked.anonymous()
                && asked.strategy() == Strategy.CLIENT_KEY
                && String.valueOf(caller.user()).startsWith(SESSION_USER);
        return guest ? new Caller(caller.tenant(), null) : caller;
    }

    private RecordClaim claim(IdempotencyRequest request, Caller caller) {
        String fingerprint = Fingerprint.of(request.settings().payload(), codec);
        return new RecordClaim(
                id(request, caller, fingerprint),
                ownerPrefix + owners.incrementAndGet(),
                fingerprint,
                Sha256.of(caller.user()),
                defaults.leaseTime(),
                request.settings().onUnknownOutcome() == UnknownOutcome.RETRY);
    }

    /** Records that are already stored are found only while this stays the same. */
    private String id(IdempotencyRequest request, Caller caller, String fingerprint) {
        Settings asked = request.settings();
        return Sha256.of(
                defaults.application(),
                caller.tenant(),
                asked.consumerGroup(),
                asked.name(),
                asked.strategy().name(),
                asked.strategy() == Strategy.KEY ? null : caller.user(),
                asked.strategy() == Strategy.SUBMIT ? fingerprint : asked.key());
    }

    /** Finds the request's record, in whichever store has it. */
    public Optional<LocatedRecord> locate(IdempotencyRequest request) {
        String id = claim(request, caller(request)).id();
        return stores.all().stream()
                .flatMap(store -> store.find(id).map(record -> new LocatedRecord(store, id, record)).stream())
                .findFirst();
    }

    static Duration bounded(Duration retention) {
        return retention.equals(IdempotencyRequest.FOREVER) ? RecordClaim.NEVER : retention;
    }
}
