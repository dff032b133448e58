package io.lockonce.redis;

import java.util.function.Supplier;
import org.redisson.api.RedissonClient;

/** As {@link ScriptRunners}, for an application that has Redisson and need not have Spring Data Redis. */
public final class RedissonScriptRunners {

    private RedissonScriptRunners() {}

    /**
     * Returns a runner with the client's servers, credentials, TLS settings and database. The client must run until the
     * runner is closed. Its codec and its {@code NameMapper} play no part.
     *
     * @throws IllegalArgumentException if the client's version or its kind of servers is not supported
     */
    public static ScriptRunner using(RedissonClient client, RedisOptions options) {
        return runner(() -> new RedissonConnector(client, false), options);
    }

    static ScriptRunner connectingTo(RedisUrl url, RedisOptions options) {
        return runner(() -> RedissonConnector.to(url), options);
    }

    private static ScriptRunner runner(Supplier<RedissonConnector> open, RedisOptions options) {
        try {
            RedissonConnector connector = open.get();
            return new RoutingScriptRunner(connector, connector.topology(), options);
        } catch (LinkageError e) {
            throw RedissonConnector.unsupportedVersion(e);
        }
    }
}
