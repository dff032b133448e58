package io.lockonce.lock.spi;

/** What a backend may offer beyond exclusive locks. The engine refuses a request that needs one which is missing. */
public enum Ability {
    /** It honours {@link Claim#limit}, and each holder of a key has a lease of its own. */
    SHARING,

    /**
     * A renewal sets the lease to exactly what it asks for, from 1 ms to 365 days, even if that differs from the
     * acquire's; and the lock then stays for that long, whatever becomes of this JVM.
     */
    MIN_HOLD,

    /** It implements {@link LockBackend#list} and {@link LockBackend#revoke}. */
    ADMINISTRATION
}
