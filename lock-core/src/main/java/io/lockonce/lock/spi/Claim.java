package io.lockonce.lock.spi;

import java.time.Duration;

/**
 * One acquisition, as the store sees it.
 *
 * @param key any text of up to 1,024 bytes in UTF-8; keys that differ must never share a lock
 * @param owner unique to this acquisition among all JVMs: up to 64 letters, digits, dots and hyphens
 * @param lease how long the lock should last without a renewal
 * @param thread the id of the thread that will do the work, for a store whose other clients re-enter by thread; or 0
 */
public record Claim(String key, String owner, Duration lease, long thread) {

    /** A claim that belongs to no thread. */
    public Claim(String key, String owner, Duration lease) {
        this(key, owner, lease, 0);
    }
}
