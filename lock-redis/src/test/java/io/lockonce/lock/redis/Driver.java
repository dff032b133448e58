package io.lockonce.lock.redis;

import io.lettuce.core.internal.HostAndPort;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.MappingSocketAddressResolver;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisCluster;
import io.lockonce.test.server.RedisSentinels;
import io.lockonce.test.server.ReplicatedRedis;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** An application's client of Sentinels or a cluster, with default settings but for the ports that it goes through. */
enum Driver {
    LETTUCE {
        @Override
        RedisConnectionFactory open(
                RedisConfiguration servers, IntUnaryOperator ports, Consumer<AutoCloseable> closeLater) {
            ClientResources resources = ClientResources.builder()
                    .socketAddressResolver(MappingSocketAddressResolver.create((HostAndPort address) ->
                            HostAndPort.of(address.getHostText(), ports.applyAsInt(address.getPort()))))
                    .build();
            closeLater.accept(() -> resources.shutdown(0, 1, TimeUnit.SECONDS));
            var factory = new LettuceConnectionFactory(
                    servers,
                    LettuceClientConfiguration.builder()
                            .clientResources(resources)
                            .build());
            factory.start();
            closeLater.accept(factory::destroy);
            return factory;
        }
    },
    JEDIS {
        @Override
        @SuppressWarnings("deprecation")
        RedisConnectionFactory open(
                RedisConfiguration servers, IntUnaryOperator ports, Consumer<AutoCloseable> closeLater) {
            JedisClientConfiguration client = JedisClientConfiguration.builder()
                    .customize(config -> config.hostAndPortMapper(address -> new redis.clients.jedis.HostAndPort(
                            address.getHost(), ports.applyAsInt(address.getPort()))))
                    .build();
            // Never started: only its settings are read.
            return servers instanceof RedisClusterConfiguration cluster
                    ? new JedisConnectionFactory(cluster, client)
                    : new JedisConnectionFactory((RedisSentinelConfiguration) servers, client);
        }
    };

    abstract RedisConnectionFactory open(
            RedisConfiguration servers, IntUnaryOperator ports, Consumer<AutoCloseable> closeLater);

    RedisConnectionFactory open(ReplicatedRedis redis, IntUnaryOperator ports, Consumer<AutoCloseable> closeLater) {
        Set<String> seeds = redis.seedPorts().stream()
                .map(port -> Loopback.HOST + ":" + port)
                .collect(Collectors.toSet());
        return open(
                redis instanceof RedisCluster
                        ? new RedisClusterConfiguration(seeds)
                        : new RedisSentinelConfiguration(RedisSentinels.NAME, seeds),
                port -> ports.applyAsInt(redis.directPort(port)),
                closeLater);
    }
}
