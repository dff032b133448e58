package io.lockonce.listener;

import static io.lockonce.listener.App.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.test.server.DatabaseServer;
import io.lockonce.test.server.Relay;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.util.Assert;

/**
 * What each outcome does to a message, on every broker. A body is {@code key:value}.
 *
 * <p>A subclass supplies these listeners, each on a topic or queue of its own. Each is {@code @Transactional}, takes
 * the {@code String body}, and calls {@code effects.work(listener, body)}:
 *
 * <pre>
 * IDEMPOTENT   &#64;Idempotent(name = IDEMPOTENT, key = KEY)
 * TRANSITION   &#64;IdempotentTransition(machine = "order", id = KEY, to = VALUE)
 * LOCKED       &#64;DistributedLock(name = LOCKED, key = KEY)
 * </pre>
 *
 * <p>A fourth, {@code CHANGING}, has {@code @Idempotent(name = CHANGING)} and a body that can be changed: a
 * {@code byte[]} at least, or an object that a converter has made. It calls {@code effects.work(CHANGING, body)} with
 * the text that it was given, after it has overwritten its argument.
 *
 * <p>The application's error handling makes a failed message a dead letter after at most {@link #DELIVERIES}
 * deliveries, and within {@link #patience}. An early one must come again at least once.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ListenerContract {
    static final String IDEMPOTENT = "idempotent";
    static final String TRANSITION = "transition";
    static final String LOCKED = "locked";
    static final String CHANGING = "changing";
    static final List<String> LISTENERS = List.of(IDEMPOTENT, TRANSITION, LOCKED);

    static final String KEY = "#body.split(':')[0]";
    static final String VALUE = "#body.split(':')[1]";
    static final int DELIVERIES = 3;

    App app;

    /** Stands between the application and its database, which also holds its locks and records. */
    Relay relay;

    private DatabaseServer server;
    private JdbcTemplate direct;
    private int keys;

    /** Starts the broker, and the application with these settings among its own. */
    abstract App start(String database, List<String> settings) throws Exception;

    /** Stops the broker. The application has been closed. */
    abstract void stop() throws Exception;

    /** Sends a message, with an id of its own, and returns once the broker has it. */
    abstract void send(String listener, String body) throws Exception;

    /** Returns the bodies of all the listener's dead letters so far. */
    abstract List<String> deadLetters(String listener) throws Exception;

    /** Tells whether every message sent to the listener has been acknowledged or has become a dead letter. */
    abstract boolean isSettled(String listener) throws Exception;

    /** Runs the idempotent listener on this thread, as another consumer of its group would. */
    abstract void callIdempotentListener(String body) throws Exception;

    /** Returns a time in which a message that used up its deliveries would become a dead letter. */
    Duration patience() {
        return Duration.ofSeconds(2);
    }

    @BeforeAll
    void startAll() throws Exception {
        server = DatabaseServer.postgres();
        relay = new Relay();
        String database = server.newDatabase();
        direct = new JdbcTemplate(new DriverManagerDataSource(database));
        app = start(
                database.replace(":" + server.port(), ":" + relay.route(server.port())),
                List.of(
                        "lockonce.lock.backend=jdbc",
                        "lockonce.lock.wait-time=50ms",
                        "lockonce.lock.lease-time=3s",
                        "lockonce.idempotent.wait-time=50ms"));
    }

    @AfterAll
    void stopAll() throws Exception {
        try (DatabaseServer database = server;
                Relay network = relay;
                AutoCloseable broker = this::stop) {
            if (app != null) {
                app.close();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {IDEMPOTENT, TRANSITION, LOCKED})
    void aMessageThatIsDoneIsAcknowledged(String listener) throws Exception {
        String body = newOrder() + ":paid";

        send(listener, body);

        assertTakesEffectOnce(listener, body);
    }

    @ParameterizedTest
    @ValueSource(strings = {IDEMPOTENT, TRANSITION})
    void aDuplicateIsAcknowledgedAndDoesNotRun(String listener) throws Exception {
        String body = newOrder() + ":paid";

        send(listener, body);
        send(listener, body);

        assertTakesEffectOnce(listener, body);
    }

    @Test
    void aLateEventIsAcknowledgedAndDoesNotRun() throws Exception {
        String order = newOrder();
        direct.update("UPDATE orders SET status = 'shipped' WHERE id = ?", order);

        send(TRANSITION, order + ":paid");

        eventually().until(() -> isSettled(TRANSITION));
        assertThat(app.effects.tries(TRANSITION, order + ":paid")).isZero();
        assertThat(deadLetters(TRANSITION)).doesNotContain(order + ":paid");
    }

    @Test
    void aMessageWaitsWhileItsFirstCopyIsInProgress() throws Exception {
        String body = newOrder() + ":paid";
        CompletableFuture<Void> waited = new CompletableFuture<>();
        app.effects.script(IDEMPOTENT, body, tries -> {
            if (tries == 1) {
                waited.join();
                throw new IllegalStateException("the first copy fails in the end");
            }
        });
        CompletableFuture<Void> first = CompletableFuture.runAsync(() -> {
            try {
                callIdempotentListener(body);
            } catch (Exception expected) {
                assertThat(expected).hasMessageContaining("fails in the end");
            }
        });
        try {
            eventually().until(() -> first.isDone() || app.effects.tries(IDEMPOTENT, body) == 1);
            send(IDEMPOTENT, body);
            assertWaits(List.of(IDEMPOTENT), body, 1);
        } finally {
            waited.complete(null);
        }
        first.join();

        assertTakesEffectOnce(IDEMPOTENT, body);
    }

    @Test
    void aMessageWaitsWhileItsLockIsBusy() throws Exception {
        String order = newOrder();
        try (LockHandle held = app.context.getBean(LockTemplate.class).acquire(LockRequest.of(LOCKED + ":" + order))) {
            send(LOCKED, order + ":paid");
            assertWaits(List.of(LOCKED), order + ":paid", 0);
        }

        assertTakesEffectOnce(LOCKED, order + ":paid");
    }

    @Test
    void aLostLockUsesUpNoDelivery() throws Exception {
        String body = newOrder() + ":paid";
        app.effects.script(LOCKED, body, forEveryDelivery(() -> {
            direct.update("DELETE FROM lockonce_lock");
            // The loss interrupts the thread, so this ends in an exception of the listener's own.
            try {
                new CompletableFuture<>().get();
            } catch (Exception e) {
                throw new IllegalStateException("the work was cut short", e);
            }
        }));

        send(LOCKED, body);

        assertTakesEffectOnce(LOCKED, body);
    }

    @Test
    void messagesWaitWhileTheStoreIsDown() throws Exception {
        String body = newOrder() + ":paid";
        relay.cut();
        try {
            for (String listener : LISTENERS) {
                send(listener, body);
            }
            assertWaits(LISTENERS, body, 0);
        } finally {
            relay.heal();
        }

        for (String listener : LISTENERS) {
            assertTakesEffectOnce(listener, body);
        }
    }

    @Test
    void aConnectionThatBreaksInTheWorkUsesUpNoDelivery() throws Exception {
        assertAllTakeEffectDespite(() -> {
            breakConnection();
            app.effects.jdbc.execute("SELECT 1");
        });
    }

    @Test
    void aConnectionThatBreaksBeforeTheCommitUsesUpNoDelivery() throws Exception {
        assertAllTakeEffectDespite(this::breakConnection);
    }

    @Test
    void everyTrySeesTheMessageAsItWasSent() throws Exception {
        String body = newOrder() + ":paid";
        app.effects.script(CHANGING, body, forEveryDelivery(this::breakConnection));

        send(CHANGING, body);
        send(CHANGING, body);

        eventually().until(() -> !app.effects.of(CHANGING).isEmpty() && isSettled(CHANGING));
        assertThat(app.effects.of(CHANGING)).containsExactly(body);
        assertThat(app.effects.tries(CHANGING, body)).isEqualTo(DELIVERIES + 1);
        assertThat(deadLetters(CHANGING)).isEmpty();
    }

    @Test
    void anEarlyEventComesAgainBehindTheOthers() throws Exception {
        String order = newOrder();

        send(TRANSITION, order + ":shipped");
        send(TRANSITION, order + ":paid");

        assertTakesEffectOnce(TRANSITION, order + ":shipped");
        assertThat(app.effects.of(TRANSITION)).containsSubsequence(order + ":paid", order + ":shipped");
    }

    @Test
    void anEventThatStaysEarlyBecomesADeadLetter() throws Exception {
        String body = newOrder() + ":shipped";

        send(TRANSITION, body);

        assertBecomesADeadLetter(TRANSITION, body);
    }

    @ParameterizedTest
    @ValueSource(strings = {IDEMPOTENT, TRANSITION, LOCKED})
    void aFailedMessageBecomesADeadLetter(String listener) throws Exception {
        String body = newOrder() + ":paid";
        app.effects.script(listener, body, tries -> Assert.state(false, "it never works"));

        send(listener, body);

        assertBecomesADeadLetter(listener, body);
    }

    @ParameterizedTest
    @ValueSource(strings = {IDEMPOTENT, TRANSITION, LOCKED})
    void aMessageThatIsRolledBackBecomesADeadLetter(String listener) throws Exception {
        String body = newOrder() + ":paid";
        app.effects.script(
                listener,
                body,
                tries -> TransactionAspectSupport.currentTransactionStatus().setRollbackOnly());

        send(listener, body);

        assertBecomesADeadLetter(listener, body);
    }

    @ParameterizedTest
    @ValueSource(strings = {IDEMPOTENT, TRANSITION})
    void aMessageInConflictBecomesADeadLetter(String listener) throws Exception {
        String order = newOrder();
        send(listener, order + ":cancelled");
        assertTakesEffectOnce(listener, order + ":cancelled");

        send(listener, order + ":paid");

        assertBecomesADeadLetter(listener, order + ":paid");
    }

    /** Returns a new key, which is also the id of an order that has been created. */
    String newOrder() {
        String id = "k" + ++keys;
        direct.update("INSERT INTO orders (id, status) VALUES (?, 'created')", id);
        return id;
    }

    void assertTakesEffectOnce(String listener, String body) throws Exception {
        eventually()
                .until(() ->
                        deadLetters(listener).contains(body) || (effects(listener, body) > 0 && isSettled(listener)));
        assertThat(deadLetters(listener)).doesNotContain(body);
        assertThat(effects(listener, body)).isOne();
    }

    void assertBecomesADeadLetter(String listener, String body) throws Exception {
        eventually().until(() -> deadLetters(listener).contains(body) && isSettled(listener));
        assertThat(effects(listener, body)).isZero();
    }

    void assertWaits(List<String> listeners, String body, int tries) {
        eventually().during(patience()).atMost(patience().plusSeconds(10)).untilAsserted(() -> {
            for (String listener : listeners) {
                assertThat(deadLetters(listener)).doesNotContain(body);
                assertThat(isSettled(listener)).as("%s is settled", listener).isFalse();
                assertThat(app.effects.tries(listener, body)).isEqualTo(tries);
            }
        });
    }

    private void assertAllTakeEffectDespite(Runnable fault) throws Exception {
        String body = newOrder() + ":paid";
        for (String listener : LISTENERS) {
            app.effects.script(listener, body, forEveryDelivery(fault));
            send(listener, body);
        }
        for (String listener : LISTENERS) {
            assertTakesEffectOnce(listener, body);
        }
    }

    private int effects(String listener, String body) {
        return direct.queryForObject(
                "SELECT count(*) FROM effect WHERE listener = ? AND name = ?", Integer.class, listener, body);
    }

    /** Has the server end the connection of this thread's transaction, and waits until it has. */
    private void breakConnection() {
        Integer backend = app.effects.jdbc.queryForObject("SELECT pg_backend_pid()", Integer.class);
        direct.queryForObject("SELECT pg_terminate_backend(?, 10000)", Boolean.class, backend);
    }

    private static IntConsumer forEveryDelivery(Runnable fault) {
        return tries -> {
            if (tries <= DELIVERIES) {
                fault.run();
            }
        };
    }
}
