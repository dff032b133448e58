package io.lockonce.integrations;

import static io.lockonce.integrations.RedisProxy.CLOSE;
import static io.lockonce.integrations.RedisProxy.error;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.integrations.RedisShop.Payments;
import io.lockonce.integrations.RedisShop.Stock;
import io.lockonce.lock.LockBackendException;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Managed services, proxies and old servers, as {@link RedisProxy} imitates them. No cloud service is reached. */
class ManagedRedisTest {

    private static final String SCRIPT_ERROR =
            "ERR Error running script (call to f_0a1b): @user_script:7: @user_script: 7: ";

    @AutoClose
    private static final RedisServer SERVER = RedisServer.start();

    @AutoClose
    private final RedisProxy proxy = new RedisProxy(SERVER.port());

    @Test
    void theErrorsOfASwitchoverAreWaitedOut() {
        try (App app = RedisShop.on(proxy.port()).start()) {
            for (String reply : List.of(
                    "ERR READONLY You can't write against a read only instance",
                    "ERR redis temporary failure",
                    "ERR Connection refused",
                    SCRIPT_ERROR + "-READONLY You can't write against a read only replica.",
                    "LOADING Redis is loading the dataset in memory")) {
                assertWaitedOut(reply, "lockonce:{", app.bean(Stock.class)::sell);
                assertWaitedOut(reply, "lockonce:idempotent:", app.bean(Payments.class)::pay);
            }
            assertWaitedOut(
                    "ERR redis temporary failure",
                    "lockonce:idempotent:",
                    id -> app.bean(Payments.class).payLater(id).join());
        }
    }

    @Test
    void aSwitchoverThatOutlastsTheWaitFailsTheCallButNotStartUp() {
        proxy.follow(command -> Set.of("EVAL", "EVALSHA", "INFO").contains(command.get(0))
                ? error("ERR redis temporary failure")
                : null);
        try (App app = RedisShop.on(proxy.port())
                .set("lockonce.lock.redis.grace-period=0s")
                .start()) {
            assertThatThrownBy(() -> app.bean(Stock.class).sellInAHurry("late"))
                    .isInstanceOf(LockBackendException.class)
                    .hasStackTraceContaining("temporary failure");
            assertThatThrownBy(() -> app.bean(Payments.class).payInAHurry("late"))
                    .isInstanceOf(IdempotencyStoreException.class)
                    .hasStackTraceContaining("temporary failure");

            proxy.follow(command -> null);
            RedisShop.assertWorks(app);
        }
    }

    @Test
    void aSentinelThatGivesOnlyTheAddressIsEnough() throws Exception {
        try (RedisProxy sentinel = new RedisProxy(SERVER.port())) {
            sentinel.follow(command -> {
                if (!command.get(0).equals("SENTINEL")) {
                    return null;
                } else if (!command.get(1).equalsIgnoreCase("get-master-addr-by-name")) {
                    return error("ERR unknown subcommand");
                }
                return command.get(2).equals("main")
                        ? RedisProxy.list(List.of(Loopback.HOST, String.valueOf(proxy.port())))
                        : "*-1\r\n";
            });
            App.Builder app = RedisShop.on(proxy.port())
                    .set("spring.data.redis.sentinel.nodes=" + Loopback.HOST + ":" + sentinel.port());

            RedisShop.assertWorks(app.set("spring.data.redis.sentinel.master=main"));
            assertThat(RedisShop.refusal(app.set("spring.data.redis.sentinel.master=other")))
                    .contains("no primary named \"other\"", "spring.data.redis.sentinel.master");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aProxyWithNoInfoWaitOrChannelsWorks(boolean closesTheSocket) {
        proxy.follow(command -> {
            if (Set.of("INFO", "WAIT", "SUBSCRIBE").contains(command.get(0))) {
                return closesTheSocket ? CLOSE : error("ERR unknown command '" + command.get(0) + "'");
            } else if (command.get(0).equals("EVAL")) {
                command.set(1, command.get(1).replaceAll("'(INFO|PUBLISH)'", "'NO$1'"));
            }
            return command.get(0).equals("EVALSHA") ? error("NOSCRIPT No matching script") : null;
        });

        RedisShop.assertWorks(RedisShop.on(proxy.port()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"ip=a,port=1,state=online,offset=9,lag=0", "ip=a,port=1,offset=9,lag=0"})
    void aReplicaWithNoWaitIsRefusedWithACureThatWorks(String replica) {
        proxy.follow(command -> command.equals(List.of("INFO", "replication"))
                ? RedisProxy.text("role:master\r\nslave0:" + replica)
                : command.get(0).equals("WAIT") ? error("ERR unknown command 'WAIT'") : null);

        assertThat(RedisShop.refusal(RedisShop.on(proxy.port()))).contains("WAIT", "lockonce.redis.replica-acks=0");
        RedisShop.assertWorks(RedisShop.on(proxy.port()).set("lockonce.redis.replica-acks=0"));
    }

    @Test
    void aProxyThatWantsLiteralKeysIsRefused() {
        refuseScripts(
                "redis\\.p?call\\('\\w+', (?!KEYS\\[)",
                "ERR bad lua script for redis cluster, all the keys that the script uses should be passed using"
                        + " the KEYS array");

        assertBothRefused("bad lua script", "script_check_enable");
    }

    @Test
    void redis4IsRefusedByItsVersion() {
        refuseScripts(
                "(?s)'TIME'.*'SET'", SCRIPT_ERROR + "Write commands not allowed after non deterministic commands.");

        assertBothRefused("Redis 4", "Redis 5 or later");
    }

    @Test
    void aServerWhoseScriptsGiveDoublesIsRefused() {
        proxy.rewriteReplies(reply -> reply.startsWith("*")
                ? Pattern.compile("(?m)^:(\\d+)\r\n")
                        .matcher(reply)
                        .replaceAll(number -> "\\" + RedisProxy.text(number.group(1) + ".0"))
                : reply);

        assertBothRefused("does not run Lua scripts as Redis does", "Redis 5 or later");
    }

    /** Refuses the first three tries of the call's own script. */
    private void assertWaitedOut(String reply, String keyStart, Function<String, String> call) {
        String id = UUID.randomUUID().toString();
        AtomicInteger tries = new AtomicInteger();
        proxy.follow(command -> command.get(0).equals("EVALSHA")
                        && command.get(3).startsWith(keyStart)
                        && (keyStart.contains("idempotent") || command.get(3).endsWith(id))
                        && tries.incrementAndGet() <= 3
                ? error(reply)
                : null);

        assertThat(call.apply(id)).as(reply).isNotEmpty();
        assertThat(tries).hasValueGreaterThan(3);
    }

    private void refuseScripts(String text, String reply) {
        Pattern refused = Pattern.compile(text);
        proxy.follow(command -> command.get(0).equals("EVALSHA")
                ? error("NOSCRIPT No matching script")
                : command.get(0).equals("EVAL")
                                && refused.matcher(command.get(1)).find()
                        ? error(reply)
                        : null);
    }

    private void assertBothRefused(String... texts) {
        assertThat(RedisShop.refusal(RedisShop.locksOn(proxy.port()))).contains(texts);
        assertThat(RedisShop.refusal(RedisShop.recordsOn(proxy.port()))).contains(texts);
    }
}
