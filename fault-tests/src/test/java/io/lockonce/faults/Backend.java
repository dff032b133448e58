package io.lockonce.faults;

import com.zaxxer.hikari.HikariDataSource;
import io.lettuce.core.internal.HostAndPort;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.MappingSocketAddressResolver;
import io.lockonce.jdbc.SchemaMode;
import io.lockonce.lock.jdbc.JdbcLockBackend;
import io.lockonce.lock.redis.RedLockBackend;
import io.lockonce.lock.redis.RedisLockBackend;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.zookeeper.ZooKeeperLockBackend;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisSentinels;
import io.lockonce.test.server.Relay;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** A kind of store, from both ends: the servers that a run starts, and a worker's way to them. */
enum Backend {
    REDIS(RedisStage::single),
    SENTINEL(RedisStage::sentinel),
    CLUSTER(RedisStage::cluster),
    REDLOCK(RedisStage::redLock),
    ZOOKEEPER(ZooKeeperStage::new),
    JDBC(JdbcStage::new);

    static final Duration LEASE = Duration.ofSeconds(3);

    private static final String PREFIX = "lockonce";
    private static final Pattern PORT = Pattern.compile("(?<=" + Pattern.quote(Loopback.HOST) + ":)\\d+");

    final Supplier<Stage> start;

    Backend(Supplier<Stage> start) {
        this.start = start;
    }

    /** Every connection goes through the relay, whichever server the store sends the client on to. */
    LockBackend connect(String address, Relay network) {
        return switch (this) {
            case REDIS -> RedisLockBackend.connectingTo("redis://" + routed(address, network), PREFIX);
            case SENTINEL ->
                discovering(new RedisSentinelConfiguration(RedisSentinels.NAME, Set.of(address.split(","))), network);
            case CLUSTER -> discovering(new RedisClusterConfiguration(List.of(address.split(","))), network);
            case REDLOCK ->
                RedLockBackend.connectingTo(List.of(routed(address, network).split(",")), LEASE, false, PREFIX);
            case ZOOKEEPER -> ZooKeeperLockBackend.connectingTo(routed(address, network), LEASE, PREFIX);
            case JDBC -> {
                HikariDataSource pool = new HikariDataSource();
                pool.setJdbcUrl(routed(address, network));
                yield JdbcLockBackend.using(pool, SchemaMode.ALWAYS, PREFIX);
            }
        };
    }

    static String routed(String address, Relay network) {
        return PORT.matcher(address).replaceAll(port -> String.valueOf(network.route(Integer.parseInt(port.group()))));
    }

    private static LockBackend discovering(RedisConfiguration servers, Relay network) {
        ClientResources resources = ClientResources.builder()
                .socketAddressResolver(MappingSocketAddressResolver.create(
                        (HostAndPort server) -> HostAndPort.of(server.getHostText(), network.route(server.getPort()))))
                .build();
        var factory = new LettuceConnectionFactory(
                servers,
                LettuceClientConfiguration.builder().clientResources(resources).build());
        factory.start();
        return RedisLockBackend.using(factory, PREFIX);
    }
}
