package io.lockonce.redis;

/** One connection to a primary. A server that has restarted or been replaced is always another object. */
public interface Server {

    /** Tells whether it may evict the keys that have a TTL, as under a {@code volatile-*} policy or a hidden one. */
    boolean evictsKeysWithTtl();

    /** Tells whether one script may use keys of any slots. */
    boolean hasEveryKey();
}
