package io.lockonce.support.boot;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;

/**
 * The Redis servers that locks and idempotency records share.
 *
 * @param url URL of a Redis server to use in place of the application's, as
 *     redis[s]://[[user]:password@]host[:port][/database].
 * @param replicaAcks How many replicas must acknowledge a write before it counts. If unset, one must whenever the
 *     primary has one.
 * @param acceptEviction Whether to use a server whose allkeys policy can evict held locks and idempotency records.
 */
@ConfigurationProperties("lockonce.redis")
public record RedisSettings(@Nullable String url, @Nullable Integer replicaAcks, boolean acceptEviction) {

    @Override
    public String toString() {
        return "RedisSettings";
    }
}
