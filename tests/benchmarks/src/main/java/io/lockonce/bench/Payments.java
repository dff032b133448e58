package io.lockonce.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.internal.Digests;
import io.lockonce.test.server.Loopback;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.BiFunction;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.SetCondition;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.data.redis.core.types.Expiration;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.annotation.Transactional;
import tools.jackson.databind.json.JsonMapper;

/**
 * One operation, made idempotent by the annotation and by hand. The hand-written form also compares payloads, and
 * completes only its own claim. On a database, its work is one insert.
 */
@EnableAutoConfiguration
class Payments {

    private static final Duration LEASE = Duration.ofSeconds(30);
    private static final Duration RETENTION = Duration.ofDays(1);
    private static final RedisScript<Long> COMPLETE = RedisScript.of(
            "if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end"
                    + " redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3]) return 1",
            Long.class);

    private final StringRedisTemplate redis;
    private final JdbcClient database;
    private final JsonMapper json;

    private String lastPaid = "";

    record Receipt(String order, long cents) {}

    Payments(StringRedisTemplate redis, JdbcClient database, JsonMapper json) {
        this.redis = redis;
        this.database = database;
        this.json = json;
    }

    static Client onRedis(String port, BiFunction<Payments, String, Receipt> operation) {
        return client(startOnRedis(Payments.class, port), operation);
    }

    static Client onDatabase(String url, BiFunction<Payments, String, Receipt> operation) {
        ApplicationContext context = startOnDatabase(Payments.class, url);
        context.getBean(JdbcClient.class)
                .sql("CREATE TABLE payment (order_id TEXT, cents BIGINT);"
                        + " CREATE TABLE done (id TEXT PRIMARY KEY, result TEXT, expires TIMESTAMPTZ);"
                        + " CREATE INDEX ON done (expires)")
                .update();
        return client(context, operation);
    }

    static ApplicationContext startOnRedis(Class<?> application, String port) {
        return start(
                application,
                "--lockonce.idempotent.store=redis",
                "--spring.data.redis.host=" + Loopback.HOST,
                "--spring.data.redis.port=" + port,
                "--spring.datasource.url=jdbc:postgresql://" + Loopback.HOST + ":" + port + "/unused");
    }

    static ApplicationContext startOnDatabase(Class<?> application, String url) {
        return start(
                application, "--spring.datasource.url=" + url, "--lockonce.idempotent.jdbc.initialize-schema=always");
    }

    static ApplicationContext start(Class<?> application, String... settings) {
        return new SpringApplicationBuilder(application)
                .properties(
                        "spring.application.name=bench", "lockonce.lock.backend=local", "spring.main.banner-mode=off")
                .run(settings);
    }

    /** A replay has no work, so the caller's is run after the call. */
    private static Client client(ApplicationContext context, BiFunction<Payments, String, Receipt> operation) {
        Payments payments = context.getBean(Payments.class);
        return (order, work) -> {
            Receipt receipt = operation.apply(payments, order);
            work.run(receipt.order());
        };
    }

    @Idempotent(name = "pay", key = "#order")
    public Receipt annotatedOnRedis(String order) {
        return pay(order);
    }

    public Receipt byHandOnRedis(String order) {
        String payload = digest(order);
        String running = payload + UUID.randomUUID();
        List<String> key = List.of("pay:" + order);
        byte[] found = redis.execute((RedisConnection connection) -> connection
                .stringCommands()
                .setGet(
                        key.get(0).getBytes(UTF_8),
                        running.getBytes(UTF_8),
                        SetCondition.ifAbsent(),
                        Expiration.from(LEASE)));
        if (found != null) {
            return replay(payload, new String(found, UTF_8));
        }
        Receipt receipt = pay(order);
        redis.execute(
                COMPLETE,
                key,
                running,
                payload + json.writeValueAsString(receipt),
                String.valueOf(RETENTION.toMillis()));
        return receipt;
    }

    @Idempotent(name = "pay", key = "#order")
    @Transactional
    public Receipt annotatedOnDatabase(String order) {
        return insert(pay(order));
    }

    @Transactional
    public Receipt byHandOnDatabase(String order) {
        String payload = digest(order);
        int claimed = database.sql(
                        "INSERT INTO done (id, expires) VALUES (?, now() + interval '1 day') ON CONFLICT DO NOTHING")
                .param(order)
                .update();
        if (claimed == 0) {
            return replay(
                    payload,
                    database.sql("SELECT result FROM done WHERE id = ?")
                            .param(order)
                            .query(String.class)
                            .single());
        }
        Receipt receipt = insert(pay(order));
        database.sql("UPDATE done SET result = ? WHERE id = ?")
                .params(payload + json.writeValueAsString(receipt), order)
                .update();
        return receipt;
    }

    private String digest(String order) {
        return Digests.hex("SHA-256", json.writeValueAsBytes(order));
    }

    private Receipt replay(String payload, String stored) {
        if (!stored.startsWith(payload)) {
            throw new IllegalStateException("The key has been used with another payload");
        }
        return json.readValue(stored.substring(payload.length()), Receipt.class);
    }

    private Receipt pay(String order) {
        if (order.equals(lastPaid)) {
            throw new IllegalStateException("Order " + order + " was paid twice");
        }
        lastPaid = order;
        return new Receipt(order, 1_999);
    }

    private Receipt insert(Receipt receipt) {
        database.sql("INSERT INTO payment VALUES (?, ?)")
                .params(receipt.order(), receipt.cents())
                .update();
        return receipt;
    }
}
