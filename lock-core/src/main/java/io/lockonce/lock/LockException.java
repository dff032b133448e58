package io.lockonce.lock;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A lock could not be taken or kept. */
public class LockException extends RuntimeException {

    private static final long serialVersionUID = 1;

    private final Reason reason;
    private final @Nullable String key;

    /** Creates the exception with no key and the reason {@link Reason#OTHER}; the cause may be null. */
    public LockException(String message, @Nullable Throwable cause) {
        this(Reason.OTHER, null, message, cause);
    }

    /** Creates the exception; the key and the cause may be null. */
    public LockException(Reason reason, @Nullable String key, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.reason = reason;
        this.key = key;
    }

    /** Returns why the lock could not be taken or kept. */
    public Reason reason() {
        return reason;
    }

    /** Returns the lock's whole key. It is empty if the failure concerns no single lock. */
    public Optional<String> key() {
        return Optional.ofNullable(key);
    }

    /** Why it was thrown. A later release may add reasons. */
    public enum Reason {
        /** The lock stayed taken for the whole wait. */
        TIMED_OUT,
        /** This JVM has as many waiters for the key as {@code lockonce.lock.max-waiters} allows. */
        TOO_MANY_WAITERS,
        /** The caller holds the lock in a way that this call cannot re-enter, so waiting would not end. */
        HELD_BY_CALLER,
        /** The store refused, or did not answer within the wait. */
        STORE_FAILED,
        /** The thread was interrupted while it waited. */
        INTERRUPTED,
        /** The lock was lost while the work ran. */
        LOST,
        /** The application is shutting down, or the engine has been stopped. */
        SHUTTING_DOWN,
        /** The caller shares the lock, and has asked for a stronger one. */
        UPGRADE,
        /** The caller holds the key under another name in the store. */
        OTHER_ALIAS,
        /** The backend lacks read locks, permits or a minimum hold. */
        UNSUPPORTED,
        /** The transaction may have a snapshot from before the last holder's commit. */
        STALE_SNAPSHOT,
        /** An entity with unsaved changes is older than its row. */
        STALE_ENTITY,
        /** Two calls in one reactive transaction have asked for the key at once. */
        CONCURRENT_IN_TRANSACTION,
        /** None of the above. */
        OTHER
    }
}
