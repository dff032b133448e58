package io.lockonce.lock.internal.request;

import io.lockonce.internal.Keys;
import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockException.Reason;
import io.lockonce.lock.LockInterruptedException;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.lock.spi.LockBackend;
import org.jspecify.annotations.Nullable;

/** Why a lock was not given. */
public final class LockFailures {

    private LockFailures() {}

    public static LockException timedOut(ResolvedRequest resolved, String key, @Nullable String holder) {
        return new LockTimeoutException(
                Reason.TIMED_OUT,
                key,
                "Lock " + Keys.quote(key) + " was still taken after a wait of "
                        + resolved.waitTime().toMillis() + " ms."
                        + (holder == null ? "" : " It is held by " + OwnerIds.describe(holder) + "."));
    }

    public static LockException storeFailed(LockBackend backend, String key, Throwable cause) {
        return new LockBackendException(
                key,
                "Lock " + Keys.quote(key) + " could not be taken on backend " + backend.name() + ": " + cause,
                cause);
    }

    public static LockException crowded(String key, int maxWaiters) {
        return new LockTimeoutException(
                Reason.TOO_MANY_WAITERS,
                key,
                "Lock " + Keys.quote(key) + " already has " + maxWaiters
                        + " waiters in this JVM, the limit set by lockonce.lock.max-waiters.");
    }

    public static LockException shuttingDown(String key) {
        return new LockException(
                Reason.SHUTTING_DOWN,
                key,
                "Lock " + Keys.quote(key) + " was refused because the application is shutting down.",
                null);
    }

    public static LockException interrupted(String key) {
        return new LockInterruptedException(key, "Interrupted while waiting for lock " + Keys.quote(key) + ".");
    }

    public static LockException upgrade(String key) {
        return new LockException(
                Reason.UPGRADE,
                key,
                "Lock " + Keys.quote(key) + " cannot be upgraded: the caller shares it with more holders than this call"
                        + " allows, and two such callers would wait for each other. Take the stronger lock first.",
                null);
    }

    public static LockException otherAlias(String key, String held, String asked) {
        return new LockException(
                Reason.OTHER_ALIAS,
                key,
                "Lock " + Keys.quote(key) + " is held as " + Keys.quote(held) + ", and so cannot be taken as "
                        + Keys.quote(asked) + " inside that call. Put what differs in the key.",
                null);
    }

    public static LockException staleSnapshot(String key, String howToReadCommitted) {
        return new LockException(
                Reason.STALE_SNAPSHOT,
                key,
                "Lock " + Keys.quote(key) + " was refused inside a transaction at REPEATABLE READ or"
                        + " above, whose snapshot may be older than the last holder's commit. Take the lock before"
                        + " the transaction begins, or " + howToReadCommitted + ". If the work reads only with"
                        + " SELECT ... FOR UPDATE, you can set lockingReads instead.",
                null);
    }

    public static LockException heldByCaller(String key) {
        return new LockTimeoutException(
                Reason.HELD_BY_CALLER,
                key,
                "Lock " + Keys.quote(key) + " is held by the calling thread or its transaction."
                        + " Asynchronous work never shares a lock with a thread, so waiting would not end.");
    }
}
