package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.internal.HostAndPort;
import io.lettuce.core.resource.MappingSocketAddressResolver;
import io.lockonce.test.server.RedisCluster;
import io.lockonce.test.server.RedisSentinels;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.ReplicatedRedis;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.ClientResourcesBuilderCustomizer;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

/** The Redis store on Sentinel and Cluster, through Spring Boot's own client settings. */
class ReplicatedRedisTest {

    private static final Map<String, IntUnaryOperator> ROUTES = new ConcurrentHashMap<>();

    @Nested
    class OnSentinel extends Contract {

        OnSentinel() {
            super(RedisSentinels.start());
        }
    }

    @Nested
    class OnCluster extends Contract {

        OnCluster() {
            super(RedisCluster.start());
        }

        @Test
        void aRunningCallIsRecordedWhileItsSlotMigrates() {
            Held held = hold(first, request());

            Runnable finish = ((RedisCluster) redis).beginMigration(recordOfRunningCall());

            assertThat(held.finish()).isEqualTo(run(second));
            finish.run();
            assertThat(run(first)).isEqualTo("held");
        }

        @Test
        void unknownStepsAreListedFromEveryShardAndResolved() {
            List<String> orders =
                    IntStream.range(0, 20).mapToObj(i -> "order " + i).toList();
            for (String order : orders) {
                assertThatThrownBy(() -> charge(first, order, id -> {
                            throw new IllegalStateException("timed out");
                        }))
                        .hasMessage("timed out");
            }
            assertThat(redis.primaries())
                    .noneMatch(primary -> primary.call("KEYS *unfinished*").isEmpty());

            List<UnfinishedCall> listed = second.template.unknownOutcomes("charge", Duration.ZERO, null, 100);
            listed.forEach(call -> second.template.resolveAsDone(call, "paid " + call.key()));

            assertThat(listed).extracting(UnfinishedCall::key).containsExactlyInAnyOrderElementsOf(orders);
            assertThat(orders)
                    .allMatch(order -> charge(first, order, id -> "again").equals("paid " + order));
            assertThat(redis.primaries())
                    .allMatch(primary -> primary.call("KEYS *unfinished*").isEmpty());
        }

        @Test
        void aStepThatEndsWhileItsSlotMigratesIsRecordedAfterwards() {
            AtomicReference<Runnable> finish = new AtomicReference<>();
            assertThatThrownBy(() -> charge(first, key, id -> {
                        finish.set(((RedisCluster) redis).beginMigration(recordOfRunningCall()));
                        return "paid";
                    }))
                    .isInstanceOf(IdempotencyStoreException.class);

            finish.get().run();

            assertThat(charge(second, key, id -> "again")).isEqualTo("paid");
        }

        private String charge(
                RunningApplication on, String order, IdempotentCall.OutsideWork<String, RuntimeException> provider) {
            return on.template.execute(
                    IdempotencyRequest.ofKey("charge", order),
                    String.class,
                    () -> IdempotentCall.current().outsideOnce("charge", String.class, provider));
        }
    }

    abstract static class Contract extends LeaseContract {

        @AutoClose
        final ReplicatedRedis redis;

        Contract(ReplicatedRedis redis) {
            this.redis = redis;
        }

        @Override
        List<String> settings(IntUnaryOperator ports) {
            String route = UUID.randomUUID().toString();
            ROUTES.put(route, port -> ports.applyAsInt(redis.directPort(port)));
            return Stream.concat(
                            redis.properties().stream(),
                            Stream.of(
                                    "spring.datasource.url=jdbc:h2:mem:replicated",
                                    "lockonce.idempotent.store=redis",
                                    "route=" + route))
                    .toList();
        }

        @Override
        RunningApplication start(IntUnaryOperator ports, String... more) {
            return new RunningApplication(
                    Stream.concat(settings(ports).stream(), Stream.of(more)).toList(), Client.class);
        }

        @BeforeEach
        void empty() {
            redis.primaries().forEach(primary -> primary.call("FLUSHALL"));
        }

        @Test
        void aCompletedCallIsReplayedAfterAFailover() {
            Held held = hold(first, request());
            RedisServer primary = redis.primaryOf(recordOfRunningCall());
            held.finish();

            redis.failOver(primary);

            eventually().ignoreException(IdempotencyStoreException.class).until(() -> run(second) != null);
            assertThat(run(second)).isEqualTo("held");
            redis.heal();
        }

        @Test
        void aCallWhoseClaimNoReplicaHasDoesNotRun() {
            List<RedisServer> replicas =
                    redis.primaries().stream().map(redis::replicaOf).toList();
            replicas.forEach(RedisServer::pause);
            try {
                assertThatThrownBy(() -> run(first))
                        .isInstanceOf(IdempotencyStoreException.class)
                        .hasMessageContaining("0 of 1 Redis replicas");
                assertThat(first.effects(key)).isZero();
            } finally {
                replicas.forEach(RedisServer::resume);
            }
        }

        String recordOfRunningCall() {
            return redis.primaries().stream()
                    .flatMap(primary -> primary.call("KEYS lockonce:idempotent:*").stream())
                    .findFirst()
                    .orElseThrow();
        }
    }

    @ImportAutoConfiguration(DataRedisAutoConfiguration.class)
    static class Client {

        @Bean
        ClientResourcesBuilderCustomizer route(Environment environment) {
            IntUnaryOperator ports = ROUTES.get(environment.getProperty("route"));
            return resources ->
                    resources.socketAddressResolver(MappingSocketAddressResolver.create((HostAndPort address) ->
                            HostAndPort.of(address.getHostText(), ports.applyAsInt(address.getPort()))));
        }
    }
}
