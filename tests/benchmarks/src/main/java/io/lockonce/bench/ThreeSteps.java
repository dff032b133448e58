package io.lockonce.bench;

import io.lockonce.bench.Payments.Receipt;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentCall;
import io.lockonce.internal.Digests;
import java.nio.charset.StandardCharsets;
import java.util.UUID;
import java.util.function.BiFunction;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.support.TransactionTemplate;
import tools.jackson.databind.json.JsonMapper;

/**
 * A payment that reserves, charges and books, with steps and with recovery points written by hand. The provider answers
 * at once, so that nothing hides the cost of the bookkeeping.
 */
@EnableAutoConfiguration
class ThreeSteps {

    private static final long CENTS = 1_999;

    private final JdbcClient database;
    private final TransactionTemplate transaction;
    private final JsonMapper json;

    ThreeSteps(JdbcClient database, TransactionTemplate transaction, JsonMapper json) {
        this.database = database;
        this.transaction = transaction;
        this.json = json;
    }

    static Client on(String url, BiFunction<ThreeSteps, String, Receipt> operation) {
        ApplicationContext context = Payments.startOnDatabase(ThreeSteps.class, url);
        context.getBean(JdbcClient.class).sql("""
                        CREATE TABLE reservation (order_id TEXT PRIMARY KEY);
                        CREATE TABLE booking (order_id TEXT PRIMARY KEY, charge TEXT, cents BIGINT);
                        CREATE TABLE recovery (id TEXT PRIMARY KEY, payload TEXT, owner TEXT, locked_until TIMESTAMPTZ,
                            point TEXT, result TEXT, expires TIMESTAMPTZ);
                        CREATE INDEX ON recovery (expires)""").update();
        ThreeSteps payments = context.getBean(ThreeSteps.class);
        return (order, work) -> work.run(operation.apply(payments, order).order());
    }

    @Idempotent(name = "pay", key = "#order", transactional = false)
    public Receipt withSteps(String order) {
        IdempotentCall call = IdempotentCall.current();
        call.local("reserve", () -> reserve(order));
        String charge = call.outside("charge", String.class, ThreeSteps::charge);
        return call.local("book", Receipt.class, () -> book(order, charge));
    }

    /** Only the path of a first call is written, since only that is measured. Its last step also ends the call. */
    public Receipt byHand(String order) {
        String owner = UUID.randomUUID().toString();
        requireOne(database.sql("INSERT INTO recovery VALUES (?, ?, ?, now() + interval '30 seconds', 'started', NULL,"
                        + " now() + interval '8 days') ON CONFLICT DO NOTHING")
                .params(order, Digests.hex("SHA-256", json.writeValueAsBytes(order)), owner)
                .update());
        transaction.executeWithoutResult(open -> {
            reserve(order);
            reach(order, owner, "reserved", "");
        });
        String charge = charge(Digests.hex("SHA-256", ("charge " + order).getBytes(StandardCharsets.UTF_8)));
        reach(order, owner, "charged", charge);
        return transaction.execute(open -> {
            Receipt receipt = book(order, charge);
            reach(order, owner, "finished", json.writeValueAsString(receipt));
            return receipt;
        });
    }

    private void reach(String order, String owner, String point, String result) {
        requireOne(database.sql("UPDATE recovery SET point = ?, result = ? WHERE id = ? AND owner = ?")
                .params(point, result, order, owner)
                .update());
    }

    private static void requireOne(int rows) {
        if (rows != 1) {
            throw new IllegalStateException("Another call has the key");
        }
    }

    private void reserve(String order) {
        database.sql("INSERT INTO reservation VALUES (?)").param(order).update();
    }

    private static String charge(String key) {
        return "ch_" + key.substring(0, 24);
    }

    private Receipt book(String order, String charge) {
        database.sql("INSERT INTO booking VALUES (?, ?, ?)")
                .params(order, charge, CENTS)
                .update();
        return new Receipt(order, CENTS);
    }
}
