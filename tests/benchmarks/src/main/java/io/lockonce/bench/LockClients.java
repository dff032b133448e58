package io.lockonce.bench;

import io.lettuce.core.RedisClient;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.SetArgs;
import io.lettuce.core.api.sync.RedisCommands;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.redis.RedisLockBackend;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.zookeeper.ZooKeeperLockBackend;
import io.lockonce.test.server.Loopback;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.retry.ExponentialBackoffRetry;
import org.redisson.Redisson;
import org.redisson.config.Config;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.integration.redis.util.RedisLockRegistry;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** Each lock as its own documentation would have it used. All of them wait for as long as it takes. */
final class LockClients {

    /** The pause between two tries of a lock that cannot wait. */
    static final long RETRY_MILLIS = 100;

    private static final int SEGMENTS = 16;
    private static final String COMPARE_AND_DELETE =
            "if redis.call('get', KEYS[1]) == ARGV[1] then return redis.call('del', KEYS[1]) else return 0 end";

    private LockClients() {}

    static LockEngine redis(String port) {
        return engine(RedisLockBackend.connectingTo(url(port), "lockonce"));
    }

    static LockEngine zooKeeper(String port) {
        return engine(
                ZooKeeperLockBackend.connectingTo(Loopback.HOST + ":" + port, Duration.ofSeconds(30), "lockonce"));
    }

    static LockEngine engine(LockBackend backend) {
        LockEngine engine = LockEngine.builder(backend).build();
        engine.connect().toCompletableFuture().join();
        return engine;
    }

    static Client lockonce(LockEngine locks) {
        return (key, work) -> locks.execute(key, lock -> run(lock, work));
    }

    static Client anySegment(LockEngine locks) {
        return (key, work) ->
                locks.executeOnAnySegment(LockRequest.of(key).segments(SEGMENTS), lock -> Optional.of(run(lock, work)));
    }

    static Client hashedSegment(LockEngine locks) {
        return (key, work) -> {
            String user = "user-" + ThreadLocalRandom.current().nextInt(1_000_000);
            locks.execute(LockRequest.of(key).segments(SEGMENTS).segmentBy(user), lock -> run(lock, work));
        };
    }

    private static boolean run(LockHandle lock, Client.Work work) {
        work.run(lock.key(), lock.fencingToken());
        return true;
    }

    static Client redisson(String port) {
        Config config = new Config();
        config.useSingleServer().setAddress(url(port));
        return jdkLocks(Redisson.create(config)::getLock);
    }

    static Client integration(String port, RedisLockRegistry.RedisLockType type) {
        LettuceConnectionFactory factory = new LettuceConnectionFactory(Loopback.HOST, Integer.parseInt(port));
        factory.start();
        ThreadPoolTaskScheduler renewals = new ThreadPoolTaskScheduler();
        renewals.initialize();
        RedisLockRegistry registry = new RedisLockRegistry(factory, "locks");
        registry.setRedisLockType(type);
        registry.setRenewalTaskScheduler(renewals);
        return jdkLocks(registry::obtain);
    }

    static Client jdkLocks(Function<String, Lock> locks) {
        return (key, work) -> {
            Lock lock = locks.apply(key);
            lock.lock();
            try {
                work.run(key);
            } finally {
                lock.unlock();
            }
        };
    }

    static Client bare(String port) {
        RedisCommands<String, String> redis =
                RedisClient.create(url(port)).connect().sync();
        String release = redis.scriptLoad(COMPARE_AND_DELETE);
        String client = UUID.randomUUID() + ":";
        AtomicLong owners = new AtomicLong();
        return (key, work) -> {
            String owner = client + owners.incrementAndGet();
            while (redis.set(key, owner, SetArgs.Builder.nx().px(30_000)) == null) {
                Thread.sleep(RETRY_MILLIS);
            }
            try {
                work.run(key);
            } finally {
                redis.evalsha(release, ScriptOutputType.INTEGER, new String[] {key}, owner);
            }
        };
    }

    static Client curator(String port) throws InterruptedException {
        CuratorFramework curator =
                CuratorFrameworkFactory.newClient(Loopback.HOST + ":" + port, new ExponentialBackoffRetry(1_000, 3));
        curator.start();
        curator.blockUntilConnected();
        return (key, work) -> {
            InterProcessMutex lock = new InterProcessMutex(curator, "/locks/" + key);
            lock.acquire();
            try {
                work.run(key);
            } finally {
                lock.release();
            }
        };
    }

    static String url(String port) {
        return "redis://" + Loopback.HOST + ":" + port;
    }
}
