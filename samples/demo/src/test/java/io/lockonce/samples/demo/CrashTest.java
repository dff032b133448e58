package io.lockonce.samples.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lockonce.test.server.DatabaseServer;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/**
 * Two JVMs of the orders sample share PostgreSQL, and one is killed again and again under load.
 *
 * <p>A kill at a random time could miss the moments that matter. So triggers hold that JVM's transactions at one of
 * those moments, and the kill comes once one is waiting there.
 */
class CrashTest {

    private static final int KEYS = 2_000;
    private static final int COPIES = 5;
    private static final int CLIENTS = 40;
    private static final List<Moment> KILLS =
            List.of(Moment.INSERTED, Moment.COMMITTING, Moment.INSERTED, Moment.COMMITTING);

    private enum Moment {
        /** The order is written, and will be rolled back: another copy of the request must run. */
        INSERTED("IMMEDIATE"),
        /** The commit will succeed, but its JVM will die before the reply: no other copy may run. */
        COMMITTING("DEFERRED");

        final String trigger;

        Moment(String trigger) {
            this.trigger = trigger;
        }
    }

    @AutoClose
    private final DatabaseServer postgres = DatabaseServer.postgres();

    @AutoClose("shutdownNow")
    private final ExecutorService clients = Executors.newFixedThreadPool(CLIENTS);

    private final String url = postgres.newDatabase();

    @Test
    void everyKeyTakesEffectOnceAndHasOneReply() throws Exception {
        List<HttpResponse<byte[]>> replies = new ArrayList<>();
        List<AtomicInteger> cutOff = new ArrayList<>();
        try (SampleJvm survivor = start("survivor");
                CrashingJvm victim = new CrashingJvm(() -> start("victim"));
                Connection control = DriverManager.getConnection(url)) {
            addTriggers(control);
            List<Future<HttpResponse<byte[]>>> sent = IntStream.range(0, KEYS * COPIES)
                    .mapToObj(i -> clients.submit(() -> {
                        Post order = OrdersDemo.orderOf(i / COPIES);
                        return i % 2 == 0 ? survivor.send(order) : victim.send(order);
                    }))
                    .toList();
            for (int kill = 0; kill < KILLS.size(); kill++) {
                sent.get((kill + 1) * sent.size() / (KILLS.size() + 2)).get();
                cutOff.add(killAt(KILLS.get(kill), victim, control));
                victim.restart();
            }
            for (Future<HttpResponse<byte[]>> reply : sent) {
                replies.add(reply.get());
            }
            System.out.println("Requests cut off by each kill: " + cutOff);

            assertThat(cutOff).allSatisfy(count -> assertThat(count).hasPositiveValue());
            assertOneOrderAndOneReplyForEachKey(replies, control);
            assertThat(column(control, "SELECT MAX(id) > COUNT(*) FROM orders"))
                    .as("some orders were rolled back")
                    .containsExactly("t");
            assertThat(replies.stream().filter(reply -> !isReplay(reply)).count())
                    .as("some first replies were lost after their commit")
                    .isLessThan(KEYS);
        }
    }

    private static void assertOneOrderAndOneReplyForEachKey(List<HttpResponse<byte[]>> replies, Connection control)
            throws SQLException {
        assertThat(column(
                        control,
                        "SELECT indexdef FROM pg_indexes WHERE tablename = 'orders' AND indexdef LIKE '%UNIQUE%'"))
                .as("no index but the generated id's, which cannot hide a second run")
                .singleElement()
                .asString()
                .endsWith("(id)");
        assertThat(column(control, "SELECT COUNT(*) FROM orders")).as("orders").containsExactly(String.valueOf(KEYS));
        Set<String> orders = Set.copyOf(column(control, "SELECT buyer || ' /orders/' || id FROM orders"));
        for (int key = 0; key < KEYS; key++) {
            List<HttpResponse<byte[]>> copies = replies.subList(key * COPIES, (key + 1) * COPIES);
            HttpResponse<byte[]> one = copies.get(0);
            for (HttpResponse<byte[]> copy : copies) {
                assertThat(copy.statusCode())
                        .as(() -> new String(copy.body(), UTF_8))
                        .isEqualTo(201);
                assertThat(copy.body()).isEqualTo(one.body());
                assertThat(recordedHeaders(copy)).isEqualTo(recordedHeaders(one));
            }
            assertThat(copies).filteredOn(copy -> !isReplay(copy)).hasSizeLessThanOrEqualTo(1);
            String order =
                    "buyer-" + key + " " + one.headers().firstValue("Location").orElseThrow();
            assertThat(orders.contains(order)).as("the database has " + order).isTrue();
        }
    }

    private static boolean isReplay(HttpResponse<?> reply) {
        return reply.headers().firstValue("Idempotent-Replayed").isPresent();
    }

    /** Leaves out the header that marks a replay, and those that the server adds to each response. */
    private static Map<String, List<String>> recordedHeaders(HttpResponse<?> reply) {
        Map<String, List<String>> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        headers.putAll(reply.headers().map());
        List.of("Idempotent-Replayed", "Date", "Connection").forEach(headers::remove);
        return headers;
    }

    private SampleJvm start(String name) {
        return new SampleJvm(
                Path.of(".."),
                "orders",
                List.of("--spring.datasource.url=" + url + "&ApplicationName=" + name, OrdersDemo.callbackSecret()));
    }

    private static void addTriggers(Connection control) throws SQLException {
        execute(control, """
                CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$
                BEGIN PERFORM pg_advisory_xact_lock_shared(TG_ARGV[0]::bigint); RETURN NULL; END $$""");
        for (Moment moment : Moment.values()) {
            String sql = """
                    CREATE CONSTRAINT TRIGGER hold_%s AFTER INSERT ON orders INITIALLY %s FOR EACH ROW
                    WHEN (current_setting('application_name') = 'victim') EXECUTE FUNCTION hold(%d)
                    """;
            execute(control, sql.formatted(moment, moment.trigger, moment.ordinal()));
        }
    }

    private static AtomicInteger killAt(Moment moment, CrashingJvm victim, Connection control) throws SQLException {
        execute(control, "SELECT pg_advisory_lock(" + moment.ordinal() + ")");
        String held = "SELECT pid FROM pg_stat_activity WHERE pg_backend_pid() = ANY (pg_blocking_pids(pid))";
        await().pollInterval(Duration.ofMillis(5))
                .atMost(Duration.ofMinutes(1))
                .until(() -> !column(control, held).isEmpty());
        AtomicInteger cutOff = victim.kill();
        execute(control, "SELECT pg_advisory_unlock_all()");
        return cutOff;
    }

    private static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    private static List<String> column(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            List<String> values = new ArrayList<>();
            while (rows.next()) {
                values.add(rows.getString(1));
            }
            return values;
        }
    }
}
