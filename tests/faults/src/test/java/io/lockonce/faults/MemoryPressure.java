package io.lockonce.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lockonce.test.server.RedisServer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Fills the servers with a cache under {@code volatile-lru}, and then with data that leaves them out of memory. The
 * memory limit stays until this fault is injected again, so that other faults meet locks with and without a TTL.
 */
final class MemoryPressure {

    private static final int LIMIT = 16 << 20;

    /** A client reads the policy again after five seconds. */
    private static final Duration POLICY_AGE = Duration.ofSeconds(6);

    private final List<RedisServer> servers;
    private final Supplier<List<RedisServer>> primaries;
    private boolean limited;
    private boolean forGood;

    MemoryPressure(List<RedisServer> servers, Supplier<List<RedisServer>> primaries) {
        this.servers = servers;
        this.primaries = primaries;
    }

    /** Sets the limit for the whole run. Records that were written before it would keep their TTLs for too long. */
    void limitForGood() {
        forGood = true;
        setLimited(true);
    }

    Runnable inject() {
        boolean lift = limited && !forGood;
        if (!limited) {
            setLimited(true);
            await().pollDelay(POLICY_AGE)
                    .atMost(Duration.ofMinutes(1))
                    .until(() -> primaries.get().stream().noneMatch(MemoryPressure::hasLockWithTtl));
        }
        Map<RedisServer, String> prefixes = new LinkedHashMap<>();
        primaries.get().forEach(server -> prefixes.put(server, cachePrefix(server)));
        prefixes.keySet().forEach(server -> server.call("CONFIG RESETSTAT"));
        for (int i = 0; i < 80; i++) {
            // An entry above the limit evicts even the keys that were used last.
            String entry = i + " " + (i >= 40 && i % 4 == 0 ? LIMIT : LIMIT / 16);
            prefixes.forEach((server, prefix) -> server.call("EVAL \"redis.call('SETRANGE', KEYS[1], ARGV[1], 'x')"
                    + " redis.call('EXPIRE', KEYS[1], 600)\" 1 " + prefix + entry));
            prefixes.keySet().forEach(MemoryPressure::awaitRoom);
        }
        prefixes.forEach((server, prefix) -> {
            assertThat(server.call("INFO stats").get(0)).containsPattern("\nevicted_keys:[1-9]");
            server.call("SETRANGE " + prefix + "lasting " + LIMIT + " x");
        });
        return () -> {
            prefixes.forEach((server, prefix) -> server.call("KEYS cache:*").forEach(key -> server.call("DEL " + key)));
            setLimited(!lift);
        };
    }

    private void setLimited(boolean limit) {
        limited = limit;
        for (RedisServer server : servers) {
            server.configure("maxmemory-policy", limit ? "volatile-lru" : "noeviction");
            server.configure("maxmemory", String.valueOf(limit ? LIMIT : 0));
        }
    }

    private static void awaitRoom(RedisServer server) {
        server.await("INFO stats", "current_eviction_exceeded_time:0");
    }

    private static boolean hasLockWithTtl(RedisServer server) {
        return server.call("KEYS *}:lock:*").stream()
                .anyMatch(key -> Long.parseLong(server.call("PTTL " + key).get(0)) >= 0);
    }

    /** In a cluster, the cache must be in one of the server's own slots. */
    private static String cachePrefix(RedisServer server) {
        for (int tag = 0; ; tag++) {
            try {
                server.call("EXISTS cache:{" + tag + "}");
                return "cache:{" + tag + "}:";
            } catch (IllegalStateException elsewhere) {
                if (!elsewhere.getMessage().startsWith("MOVED")) {
                    throw elsewhere;
                }
            }
        }
    }
}
