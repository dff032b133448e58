package io.lockonce.lock.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.redis.RedisOptions;
import io.lockonce.redis.ScriptRunners;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What is asked of a server before it is trusted. */
class ServerCheckTest {

    @AutoClose
    private final RedisServer server = RedisServer.start();

    @Test
    void aServerThatCanEvictIsRefusedUntilThatChanges() {
        server.call("CONFIG SET maxmemory 100mb maxmemory-policy allkeys-lru");
        try (LockEngine jvm = engine(RedisOptions.DEFAULTS);
                LockEngine accepting = engine(new RedisOptions(null, true))) {
            assertThatThrownBy(() -> jvm.connect().toCompletableFuture().join())
                    .cause()
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("allkeys-lru")
                    .hasMessageEndingWith("Set its maxmemory-policy to volatile-lru.");
            assertThatThrownBy(() -> lock(jvm))
                    .isInstanceOf(LockBackendException.class)
                    .hasMessageContaining("allkeys-lru");
            assertThat(lock(accepting)).isPositive();

            server.call("CONFIG SET maxmemory-policy volatile-lru");
            Awaitility.await().ignoreException(LockBackendException.class).until(() -> lock(jvm) > 0);
        }
    }

    @Test
    void aPolicyThatChangesUnderARunningApplicationIsFollowed() {
        try (LockEngine jvm = engine(RedisOptions.DEFAULTS)) {
            lock(jvm);
            server.call("CONFIG SET maxmemory 100mb maxmemory-policy volatile-ttl");

            String ttl = "PTTL " + new KeyLayout("lockonce").lock("key");
            Awaitility.await()
                    .atMost(Duration.ofSeconds(30))
                    .until(() -> jvm.execute("key", lock -> server.call(ttl)).contains("-1"));
        }
    }

    @Test
    void aServerThatDeniesInfoConfigAndWaitWorks() {
        server.call("ACL SETUSER default -info -config -wait");
        try (LockEngine jvm = engine(RedisOptions.DEFAULTS)) {
            assertThat(lock(jvm)).isPositive();
        }
    }

    @Test
    void aReplicaIsFoundAndWaitedForWithoutInfo() {
        try (RedisServer replica = replica();
                LockEngine jvm = engine(RedisOptions.DEFAULTS)) {
            server.call("ACL SETUSER default -info");
            lock(jvm);
            server.call("CONFIG RESETSTAT");

            lock(jvm);

            server.call("ACL SETUSER default +info");
            assertThat(server.call("INFO commandstats").get(0)).contains("cmdstat_wait:calls=1,");
        }
    }

    @Test
    void aSingleServersReplicaMustAcknowledgeToo() {
        try (RedisServer replica = replica();
                LockEngine jvm = engine(RedisOptions.DEFAULTS)) {

            lock(jvm);
            replica.pause();

            assertThatThrownBy(() -> lock(jvm)).hasMessageContaining("0 of 1 Redis replicas");
        }
    }

    @Test
    void aPrimaryWithAReplicaThatDeniesWaitIsRefused() {
        try (RedisServer replica = replica();
                LockEngine jvm = engine(RedisOptions.DEFAULTS);
                LockEngine accepting = engine(new RedisOptions(0, false))) {
            server.call("ACL SETUSER default -wait");

            assertThatThrownBy(() -> lock(jvm)).hasMessageContaining("replica-acks=0");
            assertThat(lock(accepting)).isPositive();
        }
    }

    @Test
    void aReplicaThatArrivesLaterIsFoundWithoutInfo() {
        server.call("ACL SETUSER default -info");
        try (LockEngine jvm = engine(RedisOptions.DEFAULTS)) {
            lock(jvm);
            try (RedisServer replica = replica()) {
                Awaitility.await().atMost(Duration.ofSeconds(30)).until(() -> {
                    server.call("ACL SETUSER default -info");
                    server.call("CONFIG RESETSTAT");
                    lock(jvm);
                    lock(jvm);
                    server.call("ACL SETUSER default +info");
                    return server.call("INFO commandstats").get(0).contains("cmdstat_wait:calls=2,");
                });
            }
        }
    }

    @Test
    void aStalledReplicaStopsCountingLongBeforeThePrimaryDropsIt() {
        try (RedisServer replica = replica();
                LockEngine jvm = engine(RedisOptions.DEFAULTS)) {
            replica.pause();
            jvm.execute(LockRequest.of("key").waitTime(Duration.ofSeconds(30)), LockHandle::fencingToken);
            assertThat(server.call("INFO replication").get(0)).contains("state=online");
        }
    }

    private RedisServer replica() {
        RedisServer replica = RedisServer.start("--replicaof", Loopback.HOST, String.valueOf(server.port()));
        server.await("WAIT 1 50", "1");
        // That counts a replica which is still loading its first copy, and cannot yet acknowledge a write.
        server.call("SET replicated yes");
        Awaitility.await()
                .ignoreExceptions()
                .until(() -> replica.call("GET replicated").contains("yes"));
        return replica;
    }

    private LockEngine engine(RedisOptions options) {
        return LockEngine.builder(new RedisLockBackend(
                        ScriptRunners.connectingTo("redis://" + server.address(), options), "lockonce"))
                .build();
    }

    private static long lock(LockEngine jvm) {
        // The first connection of a JVM is slow. If it fails, the call below says why.
        jvm.connect().exceptionally(failure -> null).toCompletableFuture().join();
        return jvm.execute(LockRequest.of("key").waitTime(Duration.ofSeconds(1)), LockHandle::fencingToken);
    }
}
