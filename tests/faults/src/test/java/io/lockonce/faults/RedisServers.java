package io.lockonce.faults;

import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisCluster;
import io.lockonce.test.server.RedisSentinels;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.ReplicatedRedis;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A single Redis server, Sentinels, a cluster or the nodes of a RedLock. */
record RedisServers(String address, Supplier<List<RedisServer>> primaries, List<InjectableFault> own, Runnable stop)
        implements Servers {

    static Servers single() {
        RedisServer server = RedisServer.start();
        Supplier<List<RedisServer>> primaries = () -> List.of(server);
        return new RedisServers(
                server.address(),
                primaries,
                List.of(
                        emptyRestart(primaries, () -> {}),
                        flush(primaries),
                        pressure(new MemoryPressure(List.of(server), primaries))),
                server::close);
    }

    static Servers sentinel() {
        RedisSentinels redis = RedisSentinels.start();
        return new RedisServers(sentinelAddress(redis), redis::primaries, replicatedFaults(redis), redis::close);
    }

    /** These servers also keep the idempotency records. Nobody could restore those, so no fault empties them. */
    static Servers sentinelWithRecords() {
        RedisSentinels redis = RedisSentinels.start();
        MemoryPressure memory = memoryOf(redis);
        memory.limitForGood();
        return new RedisServers(
                sentinelAddress(redis),
                redis::primaries,
                List.of(failover(redis), liveFailover(redis), pressure(memory)),
                redis::close);
    }

    static Servers cluster() {
        RedisCluster redis = RedisCluster.start();
        InjectableFault migration = new InjectableFault("slot migration", random -> {
            String key = InjectableFault.any(Workload.EXCLUSIVE_KEYS, random);
            return redis.beginMigration("lockonce:{" + Math.floorMod(key.hashCode(), 256) + "}:lock:" + key);
        });
        List<InjectableFault> faults = new ArrayList<>(replicatedFaults(redis));
        faults.add(migration.with(History.Effect.STARTS_GRACE_PERIOD));
        return new RedisServers(seeds(redis), redis::primaries, faults, redis::close);
    }

    static Servers redLock() {
        List<RedisServer> nodes = Stream.generate(RedisServer::start).limit(3).toList();
        InjectableFault minority = new InjectableFault("minority lost", random -> {
            RedisServer node = InjectableFault.any(nodes, random);
            node.kill();
            return () -> {
                node.restart();
                // Until it votes again, the next fault could take the majority.
                node.await("HEXISTS lockonce:{redlock}:fence fence", "1");
            };
        });
        String address = nodes.stream().map(RedisServer::address).collect(Collectors.joining(","));
        return new RedisServers(
                address,
                () -> nodes,
                List.of(minority, pressure(new MemoryPressure(nodes, () -> nodes))),
                () -> nodes.forEach(RedisServer::close));
    }

    private static List<InjectableFault> replicatedFaults(ReplicatedRedis redis) {
        return List.of(
                failover(redis),
                liveFailover(redis),
                emptyRestart(redis::primaries, redis::heal),
                flush(redis::primaries),
                pressure(memoryOf(redis)));
    }

    private static InjectableFault failover(ReplicatedRedis redis) {
        return withGrace("failover", random -> {
            redis.failOver(InjectableFault.any(redis.primaries(), random));
            return redis::heal;
        });
    }

    private static InjectableFault liveFailover(ReplicatedRedis redis) {
        return withGrace("live failover", random -> {
            redis.failOverAlive(InjectableFault.any(redis.primaries(), random));
            return redis::heal;
        });
    }

    /** The primary restarts before a failover can begin, so its replica is emptied too. */
    private static InjectableFault emptyRestart(Supplier<List<RedisServer>> primaries, Runnable rejoin) {
        return withGrace("empty restart", random -> {
            RedisServer server = InjectableFault.any(primaries.get(), random);
            server.wipe();
            return () -> {
                server.restart();
                rejoin.run();
            };
        });
    }

    private static InjectableFault flush(Supplier<List<RedisServer>> primaries) {
        return withGrace("flush", random -> {
            String command = InjectableFault.any(List.of("FLUSHDB", "FLUSHALL", "FLUSHALL ASYNC"), random);
            primaries.get().forEach(server -> server.call(command));
            return () -> {};
        });
    }

    private static InjectableFault withGrace(String name, Function<Random, Runnable> inject) {
        return new InjectableFault(name, inject).with(History.Effect.STARTS_GRACE_PERIOD);
    }

    private static InjectableFault pressure(MemoryPressure memory) {
        return new InjectableFault("memory pressure", random -> memory.inject());
    }

    private static MemoryPressure memoryOf(ReplicatedRedis redis) {
        return new MemoryPressure(
                redis.primaries().stream()
                        .flatMap(primary -> Stream.of(primary, redis.replicaOf(primary)))
                        .toList(),
                redis::primaries);
    }

    /** Adds {@code ;announced=direct} for each server, so that workers still reach one that the Sentinels cannot. */
    private static String sentinelAddress(RedisSentinels redis) {
        return seeds(redis)
                + redis.announcedPorts().stream()
                        .map(port -> ";" + port + "=" + redis.directPort(port))
                        .collect(Collectors.joining());
    }

    private static String seeds(ReplicatedRedis redis) {
        return redis.seedPorts().stream()
                .map(port -> Loopback.HOST + ":" + port)
                .collect(Collectors.joining(","));
    }

    @Override
    public List<InjectableFault> faults() {
        InjectableFault pause = new InjectableFault("server paused", random -> {
            RedisServer server = InjectableFault.any(primaries.get(), random);
            server.pause();
            return server::resume;
        });
        InjectableFault flush = new InjectableFault("scripts flushed", random -> {
            primaries.get().forEach(server -> server.call("SCRIPT FLUSH"));
            return () -> {};
        });
        return Stream.concat(Stream.of(pause, flush), own.stream()).toList();
    }

    @Override
    public List<String> locks() {
        return keys().filter(key -> key.contains("}:lock:") || key.contains("}:queue:"))
                .toList();
    }

    @Override
    public long size() {
        return keys().count();
    }

    private Stream<String> keys() {
        return primaries.get().stream().flatMap(server -> server.call("KEYS *").stream());
    }

    @Override
    public void close() {
        stop.run();
    }
}
