package io.lockonce.bench;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.test.server.Loopback;
import java.time.Duration;
import java.util.function.BiFunction;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.annotation.Transactional;
import tools.jackson.databind.json.JsonMapper;

/** One operation, made idempotent by the annotation and by hand. On a database, its work is one insert. */
@EnableAutoConfiguration
class Payments {

    private static final Duration LEASE = Duration.ofSeconds(30);
    private static final Duration RETENTION = Duration.ofDays(1);
    private static final String RUNNING = "running";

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
        return client(
                start(
                        "--lockonce.idempotent.store=redis",
                        "--spring.data.redis.host=" + Loopback.HOST,
                        "--spring.data.redis.port=" + port,
                        "--spring.datasource.url=jdbc:postgresql://" + Loopback.HOST + ":" + port + "/unused"),
                operation);
    }

    static Client onDatabase(String url, BiFunction<Payments, String, Receipt> operation) {
        ApplicationContext context =
                start("--spring.datasource.url=" + url, "--lockonce.idempotent.jdbc.initialize-schema=always");
        context.getBean(JdbcClient.class)
                .sql("CREATE TABLE payment (order_id TEXT, cents BIGINT);"
                        + " CREATE TABLE done (id TEXT PRIMARY KEY, result TEXT, expires TIMESTAMPTZ);"
                        + " CREATE INDEX ON done (expires)")
                .update();
        return client(context, operation);
    }

    private static ApplicationContext start(String... settings) {
        return new SpringApplicationBuilder(Payments.class)
                .properties(
                        "spring.application.name=bench", "lockonce.lock.backend=local", "spring.main.banner-mode=off")
                .run(settings);
    }

    /** A replay has no work, so the caller's is run after the call. */
    private static Client client(ApplicationContext context, BiFunction<Payments, String, Receipt> operation) {
        Payments payments = context.getBean(Payments.class);
        return (order, work) -> {
            Receipt receipt = operation.apply(payments, order);
            work.accept(receipt.order());
        };
    }

    @Idempotent(name = "pay", key = "#order")
    public Receipt annotatedOnRedis(String order) {
        return pay(order);
    }

    public Receipt byHandOnRedis(String order) {
        if (!Boolean.TRUE.equals(redis.opsForValue().setIfAbsent("pay:" + order, RUNNING, LEASE))) {
            return json.readValue(redis.opsForValue().get("pay:" + order), Receipt.class);
        }
        Receipt receipt = pay(order);
        redis.opsForValue().set("pay:" + order, json.writeValueAsString(receipt), RETENTION);
        return receipt;
    }

    @Idempotent(name = "pay", key = "#order")
    @Transactional
    public Receipt annotatedOnDatabase(String order) {
        return insert(pay(order));
    }

    @Transactional
    public Receipt byHandOnDatabase(String order) {
        int claimed = database.sql(
                        "INSERT INTO done (id, expires) VALUES (?, now() + interval '1 day') ON CONFLICT DO NOTHING")
                .param(order)
                .update();
        if (claimed == 0) {
            return json.readValue(
                    database.sql("SELECT result FROM done WHERE id = ?")
                            .param(order)
                            .query(String.class)
                            .single(),
                    Receipt.class);
        }
        Receipt receipt = insert(pay(order));
        database.sql("UPDATE done SET result = ? WHERE id = ?")
                .params(json.writeValueAsString(receipt), order)
                .update();
        return receipt;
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
