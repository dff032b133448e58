package io.lockonce.bench;

import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.redis.RedisLockBackend;
import io.lockonce.test.server.Loopback;
import java.util.function.Supplier;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * Makes clients that open their own connections on one factory. Lettuce expects one set of threads in a JVM, and
 * hundreds of sets would take the CPU that real instances have on machines of their own.
 */
record RedisEngines(LettuceConnectionFactory factory) implements Supplier<LockEngine> {

    static RedisEngines on(String port) {
        LettuceConnectionFactory factory = new LettuceConnectionFactory(Loopback.HOST, Integer.parseInt(port));
        factory.start();
        return new RedisEngines(factory);
    }

    @Override
    public LockEngine get() {
        return LockClients.engine(RedisLockBackend.using(factory, "lockonce"));
    }
}
