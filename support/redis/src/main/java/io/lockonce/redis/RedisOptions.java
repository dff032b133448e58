package io.lockonce.redis;

import org.jspecify.annotations.Nullable;

/**
 * What is asked of the Redis servers.
 *
 * @param replicaAcks how many replicas must have a write before it counts; null for one whenever the primary has one
 * @param acceptEviction whether a server with an {@code allkeys-*} policy, which may evict anything, is used anyway
 */
public record RedisOptions(@Nullable Integer replicaAcks, boolean acceptEviction) {

    /** One replica where there is one, and no eviction. */
    public static final RedisOptions DEFAULTS = new RedisOptions(null, false);

    /** Throws an {@link IllegalArgumentException} for a negative number. */
    public RedisOptions {
        if (replicaAcks != null && replicaAcks < 0) {
            throw new IllegalArgumentException(
                    "lockonce.redis.replica-acks must be 0 or more, but is " + replicaAcks + ".");
        }
    }

    int acksNeeded(int replicas) {
        return replicaAcks != null ? replicaAcks : Math.min(1, replicas);
    }
}
