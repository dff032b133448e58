package io.lockonce.idempotent;

import io.lockonce.internal.Keys;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Which call to run once, and how. Immutable: each setting returns a copy, and what is left unset takes its default.
 *
 * <p>A name, key or token that is null, blank or longer than 1,024 bytes is an {@link IdempotencyKeyException}.
 */
public final class IdempotencyRequest {

    /** The retention that never ends. */
    public static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();

    /** How duplicates are recognised. */
    public enum Strategy {
        /** A business key or message id, unique among all users. */
        KEY,
        /** A key that the client made up, unique for that user. */
        CLIENT_KEY,
        /** A token that the server issued. */
        TOKEN,
        /** The payload itself, for that user. */
        SUBMIT
    }

    /**
     * A request's settings, for implementations of {@link IdempotencyTemplate}. Null stands for the default.
     *
     * @param key empty for {@link Strategy#SUBMIT}
     */
    public record Settings(
            Strategy strategy,
            String name,
            String key,
            @Nullable Object payload,
            @Nullable Duration retention,
            @Nullable Duration waitTime,
            Predicate<@Nullable Object> failureWhen,
            boolean transactional,
            UnknownOutcome onUnknownOutcome,
            boolean anonymous,
            @Nullable Caller caller,
            @Nullable String consumerGroup,
            boolean shared,
            List<Class<? extends Throwable>> retryFor,
            @Nullable String store,
            OnDuplicate onDuplicate,
            List<Class<? extends Throwable>> recordFor) {}

    private final Settings settings;

    private IdempotencyRequest(Draft draft) {
        settings = new Settings(
                draft.strategy,
                draft.name,
                draft.key,
                draft.payload,
                draft.retention,
                draft.waitTime,
                draft.failureWhen,
                draft.transactional,
                draft.onUnknownOutcome,
                draft.anonymous,
                draft.caller,
                draft.consumerGroup,
                draft.shared,
                draft.retryFor,
                draft.store,
                draft.onDuplicate,
                draft.recordFor);
    }

    /** As {@link Idempotent} with a key. If another user has used the key, the call is a conflict. */
    public static IdempotencyRequest ofKey(String name, String key) {
        return new IdempotencyRequest(new Draft(Strategy.KEY, name, valid("idempotency key", key)));
    }

    /** As {@link Idempotent} with the {@code Idempotency-Key} header: each user has keys of their own. */
    public static IdempotencyRequest ofClientKey(String name, String key) {
        return new IdempotencyRequest(new Draft(Strategy.CLIENT_KEY, name, valid("idempotency key", key)));
    }

    /** As {@link IdempotentToken}. */
    public static IdempotencyRequest ofToken(String name, String token) {
        return new IdempotencyRequest(new Draft(Strategy.TOKEN, name, valid("idempotency token", token)));
    }

    /** As {@link IdempotentSubmit}. Its window is the {@link #retention}, five seconds unless set. */
    public static IdempotencyRequest ofSubmit(String name, @Nullable Object payload) {
        return new IdempotencyRequest(new Draft(Strategy.SUBMIT, name, ""))
                .payload(payload)
                .retention(Duration.ofSeconds(5));
    }

    /** Returns what has been set. */
    public Settings settings() {
        return settings;
    }

    /** Sets what a duplicate must repeat. The order of maps and sets, and the form of a number, do not count. */
    public IdempotencyRequest payload(@Nullable Object payload) {
        return with(draft -> draft.payload = payload);
    }

    /**
     * Sets how long a completed call is remembered.
     *
     * @throws IllegalArgumentException unless it is from 100 ms to 100 years, or {@link #FOREVER}
     */
    public IdempotencyRequest retention(Duration retention) {
        if (retention.compareTo(Duration.ofMillis(100)) < 0
                || (retention.compareTo(Duration.ofDays(36_525)) > 0 && !retention.equals(FOREVER))) {
            throw new IllegalArgumentException(
                    "The retention must be from 100 ms to 100 years, or \"forever\", but is " + retention + ".");
        }
        return with(draft -> draft.retention = retention);
    }

    /**
     * Sets how long a duplicate waits for a running call.
     *
     * @throws IllegalArgumentException unless it is from zero to 24 hours
     */
    public IdempotencyRequest waitTime(Duration waitTime) {
        if (waitTime.isNegative() || waitTime.compareTo(Duration.ofHours(24)) > 0) {
            throw new IllegalArgumentException("The wait time must be from 0 to 24 hours, but is " + waitTime + ".");
        }
        return with(draft -> draft.waitTime = waitTime);
    }

    /** Sets which results are failures, besides those that a {@link FailureDetector} recognises. */
    public IdempotencyRequest failureWhen(Predicate<@Nullable Object> failureWhen) {
        return with(draft -> draft.failureWhen = failureWhen);
    }

    /**
     * See {@link Idempotent#store}. A request that names none uses the store of the annotated method with its
     * operation's name, or else the default. It is refused with an {@link IllegalArgumentException} if its store is
     * not that method's, or if this application has already run its operation with another store.
     */
    public IdempotencyRequest store(@Nullable String store) {
        return with(draft -> draft.store = store == null || store.isBlank() ? null : store);
    }

    /** See {@link Idempotent#transactional}. */
    public IdempotencyRequest transactional(boolean transactional) {
        return with(draft -> draft.transactional = transactional);
    }

    /** See {@link Idempotent#onUnknownOutcome}. */
    public IdempotencyRequest onUnknownOutcome(UnknownOutcome onUnknownOutcome) {
        return with(draft -> draft.onUnknownOutcome = onUnknownOutcome);
    }

    /** See {@link Idempotent#onDuplicate}. */
    public IdempotencyRequest onDuplicate(OnDuplicate onDuplicate) {
        Objects.requireNonNull(onDuplicate, "onDuplicate");
        return with(draft -> draft.onDuplicate = onDuplicate);
    }

    /** See {@link Idempotent#retryFor}. */
    @SafeVarargs
    @SuppressWarnings("varargs") // The array is only copied.
    public final IdempotencyRequest retryFor(Class<? extends Throwable>... types) {
        return with(draft -> draft.retryFor = List.of(types));
    }

    /** See {@link Idempotent#recordFor}. */
    @SafeVarargs
    @SuppressWarnings("varargs") // The array is only copied.
    public final IdempotencyRequest recordFor(Class<? extends Throwable>... types) {
        return with(draft -> draft.recordFor = List.of(types));
    }

    /**
     * See {@link Idempotent#shared}.
     *
     * @throws IllegalArgumentException unless the request is {@linkplain #ofKey of a business key}
     */
    public IdempotencyRequest shared(boolean shared) {
        if (shared && settings.strategy() != Strategy.KEY) {
            throw new IllegalArgumentException(
                    "shared = true needs a business key. A key that a client makes up belongs to that client.");
        }
        return with(draft -> draft.shared = shared);
    }

    /** See {@link Idempotent#anonymous}. */
    public IdempotencyRequest anonymous(boolean anonymous) {
        return with(draft -> draft.anonymous = anonymous);
    }

    /** Acts for this caller, in place of the one that the {@link CallerResolver} gives. */
    public IdempotencyRequest caller(Caller caller) {
        return with(draft -> draft.caller = caller);
    }

    /** Gives a consumer group records of its own, so that each group handles a message once. */
    public IdempotencyRequest consumerGroup(@Nullable String consumerGroup) {
        return with(draft -> draft.consumerGroup = consumerGroup);
    }

    /** Names the operation and the key, but never a token, which is a secret. */
    @Override
    public String toString() {
        boolean keyed = settings.strategy() == Strategy.KEY || settings.strategy() == Strategy.CLIENT_KEY;
        return "Operation " + Keys.quote(settings.name()) + (keyed ? " with key " + Keys.quote(settings.key()) : "");
    }

    private IdempotencyRequest with(Consumer<Draft> change) {
        Draft draft = new Draft(settings);
        change.accept(draft);
        return new IdempotencyRequest(draft);
    }

    private static String valid(String what, @Nullable String text) {
        try {
            return Keys.requireValid(what, text);
        } catch (IllegalArgumentException e) {
            throw new IdempotencyKeyException(String.valueOf(e.getMessage()), e);
        }
    }

    private static final class Draft {
        final Strategy strategy;
        final String name;
        final String key;

        @Nullable
        Object payload;

        @Nullable
        Duration retention;

        @Nullable
        Duration waitTime;

        Predicate<@Nullable Object> failureWhen = result -> false;
        boolean transactional = true;
        OnDuplicate onDuplicate = OnDuplicate.REPLAY;
        UnknownOutcome onUnknownOutcome = UnknownOutcome.RETRY;
        boolean anonymous;

        @Nullable
        Caller caller;

        @Nullable
        String consumerGroup;

        boolean shared;
        List<Class<? extends Throwable>> retryFor = List.of();
        List<Class<? extends Throwable>> recordFor = List.of();

        @Nullable
        String store;

        Draft(Strategy strategy, String name, String key) {
            this.strategy = strategy;
            this.name = valid("operation's name", name);
            this.key = key;
        }

        Draft(Settings from) {
            strategy = from.strategy();
            name = from.name();
            key = from.key();
            payload = from.payload();
            retention = from.retention();
            waitTime = from.waitTime();
            failureWhen = from.failureWhen();
            transactional = from.transactional();
            onUnknownOutcome = from.onUnknownOutcome();
            anonymous = from.anonymous();
            caller = from.caller();
            consumerGroup = from.consumerGroup();
            shared = from.shared();
            retryFor = from.retryFor();
            store = from.store();
            onDuplicate = from.onDuplicate();
            recordFor = from.recordFor();
        }
    }
}
