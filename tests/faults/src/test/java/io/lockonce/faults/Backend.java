package io.lockonce.faults;

import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.lettuce.core.internal.HostAndPort;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.MappingSocketAddressResolver;
import io.lockonce.jdbc.SchemaMode;
import io.lockonce.lock.etcd.EtcdLockBackend;
import io.lockonce.lock.etcd.EtcdServers;
import io.lockonce.lock.jdbc.JdbcLockBackend;
import io.lockonce.lock.redis.RedLockBackend;
import io.lockonce.lock.redis.RedisLockBackend;
import io.lockonce.lock.redisson.RedissonLockBackend;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.zookeeper.ZooKeeperLockBackend;
import io.lockonce.redis.RedisOptions;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisSentinels;
import io.lockonce.test.server.Relay;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.client.RedisException;
import org.redisson.config.Config;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** A kind of store: the servers that a run starts, and how a worker connects to them. */
enum Backend {
    REDIS(RedisServers::single),
    SENTINEL(RedisServers::sentinel),
    CLUSTER(RedisServers::cluster),
    REDLOCK(RedisServers::redLock),
    REDISSON(RedisServers::single),
    /** Locks as for {@link #SENTINEL}, with the idempotency records on the same servers. */
    RECORDS(RedisServers::sentinelWithRecords),
    ZOOKEEPER(ZooKeeperServers::new),
    ETCD(EtcdMembers::new),
    JDBC(JdbcServers::new);

    static final Duration LEASE = Duration.ofSeconds(3);

    private static final String PREFIX = "lockonce";
    private static final Pattern PORT = Pattern.compile("(?<=" + Pattern.quote(Loopback.HOST) + ":)\\d+");

    final Supplier<Servers> start;

    Backend(Supplier<Servers> start) {
        this.start = start;
    }

    /** Every connection goes through the relay, whichever server the store sends the client on to. */
    LockBackend connect(String address, Relay network) {
        return switch (this) {
            case REDIS -> RedisLockBackend.connectingTo("redis://" + routed(address, network), PREFIX);
            case SENTINEL, RECORDS -> RedisLockBackend.using(sentinels(address, network), PREFIX);
            case CLUSTER ->
                RedisLockBackend.using(
                        discovering(new RedisClusterConfiguration(List.of(address.split(","))), network::route),
                        PREFIX);
            case REDISSON ->
                RedissonLockBackend.using(redisson(routed(address, network)), RedisOptions.DEFAULTS, PREFIX);
            case REDLOCK ->
                RedLockBackend.connectingTo(List.of(routed(address, network).split(",")), LEASE, false, PREFIX);
            case ZOOKEEPER -> ZooKeeperLockBackend.connectingTo(routed(address, network), LEASE, PREFIX);
            case ETCD ->
                EtcdLockBackend.connectingTo(
                        EtcdServers.of(List.of(routed(address, network).split(","))), PREFIX);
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

    static LettuceConnectionFactory sentinels(String address, Relay network) {
        List<String> parts = List.of(address.split(";"));
        Map<Integer, Integer> direct = parts.stream()
                .skip(1)
                .map(pair -> pair.split("="))
                .collect(Collectors.toMap(pair -> Integer.valueOf(pair[0]), pair -> Integer.valueOf(pair[1])));
        return discovering(
                new RedisSentinelConfiguration(
                        RedisSentinels.NAME, Set.of(parts.get(0).split(","))),
                port -> network.route(direct.getOrDefault(port, port)));
    }

    /** Redisson does not start without its server, which a fault may have taken away. */
    private static RedissonClient redisson(String address) {
        Config config = new Config().setThreads(2).setNettyThreads(2);
        config.useSingleServer().setAddress("redis://" + address).setConnectionMinimumIdleSize(4);
        return await().pollInSameThread()
                .atMost(Duration.ofMinutes(1))
                .ignoreExceptionsInstanceOf(RedisException.class)
                .until(() -> Redisson.create(config), Objects::nonNull);
    }

    private static LettuceConnectionFactory discovering(RedisConfiguration servers, IntUnaryOperator route) {
        ClientResources resources = ClientResources.builder()
                .socketAddressResolver(MappingSocketAddressResolver.create((HostAndPort server) ->
                        HostAndPort.of(server.getHostText(), route.applyAsInt(server.getPort()))))
                .build();
        var factory = new LettuceConnectionFactory(
                servers,
                LettuceClientConfiguration.builder().clientResources(resources).build());
        factory.start();
        return factory;
    }
}
