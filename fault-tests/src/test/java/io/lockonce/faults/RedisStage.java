package io.lockonce.faults;

import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisCluster;
import io.lockonce.test.server.RedisSentinels;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.ReplicatedRedis;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Redis in any of its arrangements. */
record RedisStage(String address, Supplier<List<RedisServer>> primaries, List<Nemesis> own, Runnable stop)
        implements Stage {

    static Stage single() {
        RedisServer server = RedisServer.start();
        return new RedisStage(
                server.address(),
                () -> List.of(server),
                List.of(new Nemesis("empty restart", false, random -> {
                    server.kill();
                    return server::restart;
                })),
                server::close);
    }

    static Stage sentinel() {
        RedisSentinels redis = RedisSentinels.start();
        return new RedisStage(seeds(redis), redis::primaries, List.of(failover(redis)), redis::close);
    }

    static Stage cluster() {
        RedisCluster redis = RedisCluster.start();
        Nemesis migration = new Nemesis("slot migration", random -> {
            String key = Nemesis.any(Workload.EXCLUSIVE_KEYS, random);
            return redis.beginMigration("lockonce:{" + Math.floorMod(key.hashCode(), 256) + "}:lock:" + key);
        });
        return new RedisStage(seeds(redis), redis::primaries, List.of(failover(redis), migration), redis::close);
    }

    static Stage redLock() {
        List<RedisServer> nodes = Stream.generate(RedisServer::start).limit(3).toList();
        Nemesis minority = new Nemesis("minority lost", random -> {
            RedisServer node = Nemesis.any(nodes, random);
            node.kill();
            return () -> {
                node.restart();
                // Until it votes again, the next fault could take the majority.
                node.await("HEXISTS lockonce:{redlock}:fence fence", "1");
            };
        });
        String address = nodes.stream().map(RedisServer::address).collect(Collectors.joining(","));
        return new RedisStage(address, () -> nodes, List.of(minority), () -> nodes.forEach(RedisServer::close));
    }

    private static Nemesis failover(ReplicatedRedis redis) {
        return new Nemesis("failover", random -> {
            redis.failOver(Nemesis.any(redis.primaries(), random));
            return redis::heal;
        });
    }

    private static String seeds(ReplicatedRedis redis) {
        return redis.seedPorts().stream()
                .map(port -> Loopback.HOST + ":" + port)
                .collect(Collectors.joining(","));
    }

    @Override
    public List<Nemesis> faults() {
        Nemesis pause = new Nemesis("server paused", random -> {
            RedisServer server = Nemesis.any(primaries.get(), random);
            server.pause();
            return server::resume;
        });
        Nemesis flush = new Nemesis("scripts flushed", random -> {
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
