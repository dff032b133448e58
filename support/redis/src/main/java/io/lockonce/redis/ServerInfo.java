package io.lockonce.redis;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** A reply to {@code INFO}. A server or a proxy may leave out any field. */
final class ServerInfo {

    /** Past this much traffic, a replica that has confirmed none of it is still loading its first copy. */
    private static final long LOADING_OFFSET = 1_000_000;

    /** Silent for five seconds or more. The primary itself lists a dead replica as online for a minute. */
    private static final Pattern STALLED = Pattern.compile("lag=([5-9]|\\d\\d)");

    private final Map<String, String> fields = new HashMap<>();

    ServerInfo(String reply) {
        reply.lines()
                .map(line -> line.split(":", 2))
                .filter(field -> field.length == 2)
                .forEach(field -> fields.put(field[0], field[1]));
    }

    boolean isReplica() {
        return "slave".equals(fields.get("role"));
    }

    /** Returns the server that a replica follows. */
    Optional<Address> primary() {
        return Optional.ofNullable(fields.get("master_host"))
                .map(host -> new Address(host, Integer.parseInt(fields.getOrDefault("master_port", "6379"))));
    }

    /** Returns the id of a primary's stream of writes. A replica that is promoted starts another. */
    Optional<String> history() {
        return Optional.ofNullable(fields.get("master_replid"));
    }

    boolean isCluster() {
        return "1".equals(fields.get("cluster_enabled"));
    }

    boolean isNoCluster() {
        return "0".equals(fields.get("cluster_enabled"));
    }

    /** Counts the replicas that can acknowledge a write. */
    int replicas() {
        boolean busy = Long.parseLong(fields.getOrDefault("master_repl_offset", "0")) > LOADING_OFFSET;
        int count = 0;
        for (int i = 0; fields.containsKey("slave" + i); i++) {
            String replica = fields.getOrDefault("slave" + i, "");
            boolean loading = busy && replica.contains("offset=0,");
            // Kvrocks gives no state.
            if ((replica.contains("state=online") || !replica.contains("state="))
                    && !loading
                    && !STALLED.matcher(replica).find()) {
                count++;
            }
        }
        return count;
    }

    /** A hidden policy counts as {@code volatile-lru}, the default of the managed services that hide it. */
    boolean evictsKeysWithTtl() {
        return mayHaveLimit() && policy().startsWith("volatile");
    }

    private String policy() {
        return fields.getOrDefault("maxmemory_policy", "volatile-lru");
    }

    private boolean mayHaveLimit() {
        return !"0".equals(fields.get("maxmemory")) || !fields.containsKey("maxmemory_policy");
    }

    void checkEviction(String server, RedisOptions options) {
        if (!options.acceptEviction() && mayHaveLimit() && policy().startsWith("allkeys")) {
            throw new UnfitServerException(server + " has a memory limit with maxmemory-policy " + policy()
                    + ", so it can evict a held lock or an idempotency record. Set its maxmemory-policy to "
                    + policy().replace("allkeys", "volatile") + ".");
        }
    }
}
