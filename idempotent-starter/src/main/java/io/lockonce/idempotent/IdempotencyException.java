package io.lockonce.idempotent;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An idempotent call could not be run or replayed. */
public class IdempotencyException extends RuntimeException {

    private static final long serialVersionUID = 1;

    private final Reason reason;
    private volatile @Nullable String operation;

    /** Creates the exception with the reason {@link Reason#OTHER}; the cause may be null. */
    public IdempotencyException(String message, @Nullable Throwable cause) {
        this(Reason.OTHER, message, cause);
    }

    /** Creates the exception; the cause may be null. */
    public IdempotencyException(Reason reason, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.reason = reason;
    }

    /** Returns why the call could not be run or replayed. */
    public Reason reason() {
        return reason;
    }

    /**
     * Returns the name of the innermost operation that was under way: a request's name, {@code transition:<machine>} or
     * {@code version:<table>}. It is empty if none had begun, as when a request could not be built.
     */
    public Optional<String> operation() {
        return Optional.ofNullable(operation);
    }

    /** Sets the operation, unless it has one. Lockonce calls this as the exception leaves an operation. */
    public void initOperation(String name) {
        if (operation == null) {
            operation = name;
        }
    }

    /** Why it was thrown. A later release may add reasons. */
    public enum Reason {
        /** The key, id or version is missing or malformed. */
        INVALID_KEY,
        /** The token has expired, or was not issued for this operation and user. */
        INVALID_TOKEN,
        /** The operation needs a user, and none is known. */
        UNKNOWN_CALLER,
        /** The key has been used with another payload, or by another user. */
        CONFLICT,
        /** The first call is still running. */
        IN_PROGRESS,
        /** An earlier call may or may not have taken effect. */
        OUTCOME_UNKNOWN,
        /** This call lost its lease while it ran, so another may have run as well. */
        LEASE_LOST,
        /** The first call completed, but there is no result to give. */
        RESULT_UNAVAILABLE,
        /** The store failed. */
        STORE_FAILED,
        /** The call was made from inside a call with the same key. */
        CALLED_INSIDE_ITSELF,
        /** The transaction was rolled back, because an idempotent call failed in it. */
        ROLLED_BACK,
        /** The store cannot do what was asked. */
        UNSUPPORTED,
        /** Other transitions must come before this one. */
        EARLY_TRANSITION,
        /** The row can no longer reach the state. */
        CONFLICTING_TRANSITION,
        /** No row matches the id and the conditions. */
        MISSING_ROW,
        /** The row's version is not the expected one. */
        VERSION_CONFLICT,
        /** None of the above. */
        OTHER
    }
}
