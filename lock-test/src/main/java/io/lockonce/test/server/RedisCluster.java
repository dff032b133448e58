package io.lockonce.test.server;

import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A cluster of three primaries with a replica each. */
public final class RedisCluster implements ReplicatedRedis {

    private static final int SLOTS = 16_384;
    private static final int SHARDS = 3;
    private static final int NO_FAILOVER_MILLIS = 120_000;

    private final List<RedisServer> primaries = new ArrayList<>();
    private final List<RedisServer> replicas = new ArrayList<>();
    private final Set<RedisServer> killed = new HashSet<>();
    private final Set<RedisServer> paused = new HashSet<>();

    private RedisCluster() {
        for (int i = 0; i < SHARDS; i++) {
            primaries.add(node());
            replicas.add(node());
            primaries.get(i).call("CLUSTER ADDSLOTSRANGE " + i * SLOTS / SHARDS + " " + ((i + 1) * SLOTS / SHARDS - 1));
            primaries.get(i).call("CLUSTER SET-CONFIG-EPOCH " + (i + 1));
        }
        for (RedisServer node : running()) {
            String meet = "CLUSTER MEET " + Loopback.HOST + " " + node.port() + " "
                    + node.call("CONFIG GET cluster-port").get(1);
            running().stream().filter(other -> other.port() < node.port()).forEach(other -> other.call(meet));
        }
        for (int i = 0; i < SHARDS; i++) {
            replicas.get(i).await("CLUSTER NODES", id(primaries.get(i)));
            replicas.get(i).call("CLUSTER REPLICATE " + id(primaries.get(i)));
        }
        heal();
    }

    /** Starts it, and waits until every node agrees on the slots. */
    public static RedisCluster start() {
        return new RedisCluster();
    }

    /** Starts one node that has every slot. Like a managed proxy, it looks standalone but enforces slots. */
    public static RedisServer singleNode() {
        RedisServer node = node();
        node.call("CLUSTER ADDSLOTSRANGE 0 " + (SLOTS - 1));
        node.await("CLUSTER INFO", "cluster_state:ok");
        return node;
    }

    @Override
    public List<String> properties() {
        return List.of("spring.data.redis.cluster.nodes="
                + primaries.stream().map(RedisServer::address).collect(Collectors.joining(",")));
    }

    @Override
    public List<Integer> seedPorts() {
        return primaries.stream().map(RedisServer::port).toList();
    }

    @Override
    public int directPort(int announced) {
        return announced;
    }

    @Override
    public List<RedisServer> primaries() {
        return List.copyOf(primaries);
    }

    @Override
    public RedisServer primaryOf(String key) {
        int slot = slotOf(key);
        return primaries.stream().filter(node -> serves(node, slot)).findFirst().orElseThrow();
    }

    @Override
    public RedisServer replicaOf(RedisServer primary) {
        return replicas.get(primaries.indexOf(primary));
    }

    @Override
    public void failOver(RedisServer primary) {
        kill(primary);
        promoteReplicaOf(primary);
    }

    /** Freezes the primary until it is replaced. It then resumes with queued commands and an outdated view. */
    @Override
    public void failOverAlive(RedisServer primary) {
        primary.pause();
        paused.add(primary);
        promoteReplicaOf(primary);
        paused.remove(primary);
        primary.resume();
    }

    private void promoteReplicaOf(RedisServer primary) {
        RedisServer replica = replicaOf(primary);
        setFailureTimeout(1_500);
        replica.await("INFO replication", "role:master");
        setFailureTimeout(NO_FAILOVER_MILLIS);
        int shard = primaries.indexOf(primary);
        primaries.set(shard, replica);
        replicas.set(shard, primary);
    }

    /** Kills the primary's replica and freezes the other nodes. To the primary, this looks like a partition. */
    @Override
    public void cutOff(RedisServer primary) {
        for (RedisServer other : running()) {
            if (!other.equals(primary) && !other.equals(replicaOf(primary))) {
                other.pause();
                paused.add(other);
            }
        }
        kill(replicaOf(primary));
    }

    /** Starts to move the key's slot to another primary, with just this key, and returns what finishes the move. */
    public Runnable beginMigration(String key) {
        int slot = slotOf(key);
        RedisServer from = primaryOf(key);
        RedisServer to = primaries.get((primaries.indexOf(from) + 1) % SHARDS);
        String migrate = "MIGRATE " + Loopback.HOST + " " + to.port() + " \"\" 0 5000 KEYS ";
        to.call("CLUSTER SETSLOT " + slot + " IMPORTING " + id(from));
        from.call("CLUSTER SETSLOT " + slot + " MIGRATING " + id(to));
        from.call(migrate + key);
        return () -> {
            from.call("CLUSTER GETKEYSINSLOT " + slot + " 1000").forEach(left -> from.call(migrate + left));
            Stream.concat(Stream.of(to), primaries.stream())
                    .forEach(node -> node.call("CLUSTER SETSLOT " + slot + " NODE " + id(to)));
        };
    }

    @Override
    public void heal() {
        paused.forEach(RedisServer::resume);
        paused.clear();
        for (RedisServer replica : replicas) {
            if (killed.remove(replica) || !answers(replica)) {
                replica.restart();
            }
        }
        for (int i = 0; i < SHARDS; i++) {
            primaries.get(i).awaitReplicas(1);
            // A long node timeout makes pings rare, and nodes vote only for a replica that they know.
            for (RedisServer node : running()) {
                node.await("CLUSTER NODES", "slave " + id(primaries.get(i)));
            }
        }
        running().forEach(node -> node.await("CLUSTER INFO", "cluster_state:ok"));
    }

    @Override
    public void close() {
        primaries.forEach(RedisServer::close);
        replicas.forEach(RedisServer::close);
    }

    private static RedisServer node() {
        return RedisServer.start(
                "--cluster-enabled", "yes",
                "--cluster-port", String.valueOf(Loopback.freePort()),
                "--cluster-node-timeout", String.valueOf(NO_FAILOVER_MILLIS),
                "--cluster-allow-replica-migration", "no",
                "--cluster-replica-validity-factor", "0",
                "--repl-ping-replica-period", "1");
    }

    private static boolean answers(RedisServer node) {
        try {
            return !node.call("CLUSTER MYID").isEmpty();
        } catch (UncheckedIOException dead) {
            return false;
        }
    }

    private static boolean serves(RedisServer node, int slot) {
        String own = node.call("CLUSTER NODES")
                .get(0)
                .lines()
                .filter(line -> line.contains("myself"))
                .findFirst()
                .orElseThrow();
        return Stream.of(own.split(" "))
                .skip(8)
                .filter(range -> !range.startsWith("["))
                .map(range ->
                        Stream.of(range.split("-")).mapToInt(Integer::parseInt).summaryStatistics())
                .anyMatch(range -> range.getMin() <= slot && slot <= range.getMax());
    }

    private static String id(RedisServer node) {
        return node.call("CLUSTER MYID").get(0);
    }

    private int slotOf(String key) {
        return Integer.parseInt(primaries.get(0).call("CLUSTER KEYSLOT " + key).get(0));
    }

    private void kill(RedisServer node) {
        node.kill();
        killed.add(node);
    }

    private void setFailureTimeout(int millis) {
        running().stream()
                .filter(node -> !paused.contains(node))
                .forEach(node -> node.call("CONFIG SET cluster-node-timeout " + millis));
    }

    private List<RedisServer> running() {
        return Stream.concat(primaries.stream(), replicas.stream())
                .filter(node -> !killed.contains(node))
                .toList();
    }
}
