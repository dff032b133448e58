package io.lockonce.lock.spi;

import java.time.Duration;

/**
 * One acquisition, as the store sees it.
 *
 * <p>A claim may enter if it, the holders and the waiters ahead of it are together no more than the lowest limit among
 * them. That one rule gives exclusive locks, permits and readers, and keeps a stream of readers from starving a writer.
 *
 * @param key any text of up to 1,024 bytes in UTF-8; keys that differ must never share a lock
 * @param owner unique to this acquisition among all JVMs: up to 64 letters, digits, dots and hyphens
 * @param lease how long the lock should last without a renewal
 * @param thread the id of the thread that will do the work, for a store whose other clients re-enter by thread; or 0
 * @param limit how many may hold the key while this claim does, itself included: {@link #EXCLUSIVE}, a number of
 *     permits, or {@link #READER}. It is above one only on a backend with {@link Ability#SHARING}.
 * @param alias the key, unless the backend has given it {@linkplain LockBackend#aliases another name}
 */
public record Claim(String key, String owner, Duration lease, long thread, int limit, String alias) {

    /** The limit of a claim that shares with nobody. */
    public static final int EXCLUSIVE = 1;

    /** The limit of a claim that shares with any number of others. */
    public static final int READER = Integer.MAX_VALUE;

    /** A claim whose key has no other name. */
    public Claim(String key, String owner, Duration lease, long thread, int limit) {
        this(key, owner, lease, thread, limit, key);
    }

    /** An exclusive claim that belongs to no thread. */
    public Claim(String key, String owner, Duration lease) {
        this(key, owner, lease, 0, EXCLUSIVE);
    }

    /** Tells whether others may hold the key at the same time. */
    public boolean shares() {
        return limit > EXCLUSIVE;
    }

    /** Returns this claim with another lease. */
    public Claim withLease(Duration other) {
        return new Claim(key, owner, other, thread, limit, alias);
    }

    /** Returns this claim with another limit. */
    public Claim withLimit(int other) {
        return new Claim(key, owner, lease, thread, other, alias);
    }
}
