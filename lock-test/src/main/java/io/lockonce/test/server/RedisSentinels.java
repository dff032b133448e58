package io.lockonce.test.server;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** A primary, a replica and three Sentinels. They reach each of the two through a relay of its own. */
public final class RedisSentinels implements ReplicatedRedis {

    /** The name under which the Sentinels know the primary. */
    public static final String NAME = "main";

    private static final int NO_FAILOVER_MILLIS = 120_000;

    private final Map<RedisServer, Relay> relays = new LinkedHashMap<>();
    private final List<RedisServer> sentinels = new ArrayList<>();
    private RedisServer primary = add();
    private RedisServer replica = add();

    private RedisSentinels() {
        follow();
        for (int i = 0; i < 3; i++) {
            RedisServer sentinel = RedisServer.start("--sentinel");
            // A Sentinel that was paused would otherwise do nothing for half a minute.
            sentinel.call("SENTINEL DEBUG tilt-trigger 600000 info-period 1000 publish-period 500");
            sentinel.call("SENTINEL MONITOR " + NAME + " " + Loopback.HOST + " " + announced(primary) + " 2");
            sentinel.call("SENTINEL SET " + NAME + " failover-timeout 2000");
            sentinels.add(sentinel);
        }
        setFailureTimeout(NO_FAILOVER_MILLIS);
        sentinels.forEach(sentinel -> sentinel.await("SENTINEL MASTER " + NAME, "num-slaves 1 num-other-sentinels 2"));
    }

    /** Starts them, and waits until they all know each other. */
    public static RedisSentinels start() {
        return new RedisSentinels();
    }

    @Override
    public List<String> properties() {
        return List.of(
                "spring.data.redis.sentinel.master=" + NAME,
                "spring.data.redis.sentinel.nodes="
                        + sentinels.stream().map(RedisServer::address).collect(Collectors.joining(",")));
    }

    @Override
    public List<Integer> seedPorts() {
        return sentinels.stream().map(RedisServer::port).toList();
    }

    /** Returns the Sentinels themselves. */
    public List<RedisServer> sentinels() {
        return List.copyOf(sentinels);
    }

    @Override
    public int directPort(int announced) {
        return relays.keySet().stream()
                .filter(server -> announced(server) == announced)
                .map(RedisServer::port)
                .findFirst()
                .orElse(announced);
    }

    @Override
    public List<RedisServer> primaries() {
        return List.of(primary);
    }

    @Override
    public RedisServer primaryOf(String key) {
        return primary;
    }

    @Override
    public RedisServer replicaOf(RedisServer server) {
        return replica;
    }

    @Override
    public void failOver(RedisServer server) {
        server.kill();
        promoteReplica();
    }

    @Override
    public void failOverAlive(RedisServer server) {
        cutOff(server);
        promoteReplica();
    }

    /** Returns the ports under which the Sentinels know the primary and the replica. */
    public List<Integer> announcedPorts() {
        return relays.keySet().stream().map(this::announced).toList();
    }

    /** Has the Sentinels notice that the primary is dead or cut off, and returns when they all name its replica. */
    public void promoteReplica() {
        setFailureTimeout(1_500);
        sentinels.forEach(sentinel -> sentinel.await("SENTINEL MASTER " + NAME, "port " + announced(replica)));
        setFailureTimeout(NO_FAILOVER_MILLIS);
        RedisServer former = primary;
        primary = replica;
        replica = former;
    }

    @Override
    public void cutOff(RedisServer server) {
        relayOf(server).cut();
    }

    @Override
    public void heal() {
        relays.values().forEach(Relay::heal);
        replica.restart();
        follow();
        // A Sentinel promotes only a replica that it has heard from.
        sentinels.forEach(sentinel -> sentinel.await("SENTINEL REPLICAS " + NAME, "flags slave "));
    }

    @Override
    public void close() {
        sentinels.forEach(RedisServer::close);
        relays.keySet().forEach(RedisServer::close);
        relays.values().forEach(Relay::close);
    }

    private RedisServer add() {
        RedisServer server = RedisServer.start();
        relays.put(server, new Relay());
        return server;
    }

    private void follow() {
        replica.call("CONFIG SET replica-announce-port " + announced(replica));
        replica.call("REPLICAOF " + Loopback.HOST + " " + announced(primary));
        replica.await("INFO replication", "master_link_status:up");
        primary.awaitReplicas(1);
    }

    private void setFailureTimeout(int millis) {
        sentinels.forEach(sentinel -> sentinel.call("SENTINEL SET " + NAME + " down-after-milliseconds " + millis));
    }

    private int announced(RedisServer server) {
        return relayOf(server).route(server.port());
    }

    private Relay relayOf(RedisServer server) {
        return Objects.requireNonNull(relays.get(server));
    }
}
