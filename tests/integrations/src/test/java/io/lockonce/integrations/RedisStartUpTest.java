package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.integrations.RedisShop.Stock;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;

/** What start-up finds out about a real Redis. */
class RedisStartUpTest {

    @AutoClose
    private final RedisServer server = RedisServer.start();

    @ParameterizedTest
    @CsvSource({"true, lock/redis", "false, idempotent/internal/store/redis"})
    void everyCommandThatTheUserLacksIsNamedAtOnce(boolean locks, String scripts) throws IOException {
        server.configure("maxmemory", "32mb");
        server.configure("maxmemory-policy", "volatile-lru");
        server.call("ACL SETUSER shop on >s3cret ~lockonce:* +@connection +eval +evalsha");
        Set<String> needed = commandsIn(scripts);
        needed.removeAll(List.of("INFO", "PUBLISH", "SCAN"));
        App.Builder app = asShop(locks ? RedisShop.locksOn(server.port()) : RedisShop.recordsOn(server.port()));

        String refusal = RedisShop.refusal(app);

        assertThat(List.of(grantIn(refusal).split(" ")))
                .containsAll(needed.stream()
                        .map(name -> "+" + name.toLowerCase(Locale.ROOT))
                        .toList());
        assertThat(server.call("KEYS *trial*")).isEmpty();
        server.call("ACL SETUSER shop " + grantIn(refusal));
        app.start().close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"~shop:* +@all", "~lockonce:* +@all -eval", "~lockonce:* +@all -zcount"})
    void aMissingPermissionIsRefusedWithARuleThatWorks(String rule) {
        server.call("ACL SETUSER shop on >s3cret " + rule);

        server.call("ACL SETUSER shop " + grantIn(RedisShop.refusal(asShop(RedisShop.locksOn(server.port())))));

        RedisShop.assertWorks(asShop(RedisShop.on(server.port())));
    }

    @Test
    void aWrongPasswordIsRefused() {
        assertThat(RedisShop.refusal(asShop(RedisShop.on(server.port())))).contains("WRONGPASS", "password");
    }

    @Test
    void aFullServerIsNoReasonToStop() {
        server.call("CONFIG SET maxmemory 1");
        try (App app = RedisShop.on(server.port()).start()) {
            server.call("CONFIG SET maxmemory 0");

            RedisShop.assertWorks(app);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"noeviction", "volatile-lru"})
    void theTrialRunsTheScriptsAndLeavesNothing(String policy) {
        server.configure("maxmemory", "32mb");
        server.configure("maxmemory-policy", policy);

        RedisShop.on(server.port()).start().close();

        assertThat(server.call("INFO commandstats").get(0)).contains("cmdstat_hgetall", "cmdstat_publish");
        assertThat(server.call("KEYS *")).hasSize(256).allMatch(key -> key.matches("lockonce:\\{\\d+}:epoch"));
    }

    @Test
    void anInstanceStartsDuringAGracePeriodAndLeavesItAlone() {
        try (App first = RedisShop.locksOn(server.port())
                .set("lockonce.lock.redis.grace-period=1h")
                .start()) {
            server.call("FLUSHALL");
            server.await("DBSIZE", "256");
            List<String> epoch = server.call("GET lockonce:{7}:epoch");
            assertThat(epoch.get(0).split(" ")).hasSize(4);

            RedisShop.locksOn(server.port()).start().close();

            assertThat(server.call("GET lockonce:{7}:epoch")).isEqualTo(epoch);
        }
    }

    @Test
    void aRedLockNodeThatLacksACommandIsRefused() {
        try (RedisServer second = RedisServer.start();
                RedisServer third = RedisServer.start()) {
            second.call("ACL SETUSER default -hmget -hgetall");
            third.call("ACL SETUSER default -hmget -hgetall");

            assertThat(RedisShop.refusal(RedisShop.locksOn(server.port())
                            .set("lockonce.lock.backend=redlock")
                            .set("lockonce.lock.redlock.nodes=" + server.address() + "," + second.address() + ","
                                    + third.address())))
                    .contains("+hmget", "+hgetall");
        }
    }

    @Test
    void aStaticPrimaryWithReplicasIsFoundAndFollowed() {
        try (RedisServer replica = replica();
                App app = RedisShop.on(Loopback.freePort())
                        .set("spring.data.redis.masterreplica.nodes=" + replica.address() + "," + server.address())
                        .set("spring.data.redis.lettuce.read-from=replica", "lockonce.lock.redis.grace-period=0s")
                        .start()) {
            RedisShop.assertWorks(app);
            assertThat(server.call("INFO commandstats").get(0)).contains("cmdstat_wait");

            server.kill();
            replica.call("REPLICAOF NO ONE");

            assertThat(app.bean(Stock.class).sell("after")).isEqualTo("sold");
            RedisShop.assertWorks(app);
        }
    }

    @Test
    void theAddressOfAReplicaLeadsToItsPrimaryWhereLettuceWouldFollowIt() {
        try (RedisServer replica = replica()) {
            RedisShop.assertWorks(RedisShop.on(replica.port()).set("spring.data.redis.lettuce.read-from=replica"));
        }
    }

    private RedisServer replica() {
        RedisServer replica = RedisServer.start("--replicaof", Loopback.HOST, String.valueOf(server.port()));
        server.call("SET replicated yes");
        replica.await("INFO replication", "master_link_status:up");
        server.await("WAIT 1 50", "1");
        return replica;
    }

    private static App.Builder asShop(App.Builder app) {
        return app.set("spring.data.redis.username=shop", "spring.data.redis.password=s3cret");
    }

    private static String grantIn(String refusal) {
        return Pattern.compile("ACL rule of its user:((?: [~+][\\w:*]+)+)")
                .matcher(refusal)
                .results()
                .findFirst()
                .orElseThrow(() -> new AssertionError(refusal))
                .group(1)
                .strip();
    }

    private static Set<String> commandsIn(String folder) throws IOException {
        StringBuilder sources = new StringBuilder();
        for (Resource script :
                new PathMatchingResourcePatternResolver().getResources("classpath*:io/lockonce/" + folder + "/*.lua")) {
            sources.append(script.getContentAsString(StandardCharsets.UTF_8));
        }
        Set<String> commands = Pattern.compile("call\\('([A-Z]+)'")
                .matcher(sources)
                .results()
                .map(match -> match.group(1))
                .collect(Collectors.toCollection(TreeSet::new));
        assertThat(commands).contains("GET", "TIME");
        return commands;
    }
}
