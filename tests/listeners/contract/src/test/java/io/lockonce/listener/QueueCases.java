package io.lockonce.listener;

import static io.lockonce.listener.App.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import java.sql.SQLRecoverableException;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.annotation.ImportCandidates;

/**
 * What RabbitMQ and JMS have in common beyond the contract. A listener has its queue's name, and a message has its key
 * in the header {@code key}.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class QueueCases {
    /** What the first release stores for the arguments "old:paid" and "old". */
    private static final String FORMAT_ONE_FINGERPRINT =
            "563c51e221a4fca35031e5473e3b6607e6b1198c26316ecaa845b421b707f442";

    /** Its idempotent listener "keyed" takes the body and the header {@code key}. */
    App app;

    private int keys;

    /** Returns the settings that connect an application whose locks are local, with these others. */
    abstract List<String> settings(String... others);

    /** Returns a listener of the queues "alone" and "starting", which has only a lock, named "alone". */
    abstract Class<?> lockedListener();

    abstract void send(String queue, String... bodies) throws Exception;

    abstract List<String> deadLetters(String queue) throws Exception;

    /** Counts those that are not acknowledged too. */
    abstract long messagesIn(String queue);

    @AfterAll
    void stop() {
        if (app != null) {
            app.close();
        }
    }

    @Test
    void withTheLockStarterAloneAMessageWaitsAndAFailedOneIsKept() throws Exception {
        String idempotency = ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                .filter(name -> name.startsWith("io.lockonce.idempotent."))
                .collect(Collectors.joining(","));
        try (App alone =
                new App(App.inMemory(), settings("spring.autoconfigure.exclude=" + idempotency), lockedListener())) {
            alone.effects.script("alone", "a:paid", outage(ListenerContract.DELIVERIES));
            alone.effects.script("alone", "b:paid", failures(Integer.MAX_VALUE));
            try (LockHandle held = alone.context.getBean(LockTemplate.class).acquire(LockRequest.of("alone:a"))) {
                send("alone", "a:paid", "b:paid");
                eventually().until(FailingStart::aListenerIsWaiting);
            }

            eventually().until(() -> deadLetters("alone").contains("b:paid") && messagesIn("alone") == 0);
            assertThat(deadLetters("alone")).containsExactly("b:paid");
            assertThat(alone.effects.of("alone")).containsOnlyOnce("a:paid").doesNotContain("b:paid");
        }
    }

    @Test
    void aMessageThatWaitsGoesBackWhenStartUpFails() throws Exception {
        send(FailingStart.NAME, FailingStart.NAME);

        FailingStart.assertEndsTheWait(settings(), lockedListener(), FailingStart.Late.class);

        assertThat(messagesIn(FailingStart.NAME)).isOne();
    }

    @Test
    void aRecordOfTheFirstReleaseInWhichAHeaderCountedStillReplays() throws Exception {
        app.effects.jdbc.update("DELETE FROM lockonce_idempotency");
        send("keyed", "old:paid");
        assertDone("keyed", "old:paid");
        app.effects.jdbc.update(
                "UPDATE lockonce_idempotency SET format_version = 1, fingerprint = ?, result = ?",
                FORMAT_ONE_FINGERPRINT,
                "VALUE 0\n\nnull".getBytes(UTF_8));

        send("keyed", "old:paid", "old:other");

        assertKept("keyed", "old:other");
        assertDone("keyed", "old:paid");
    }

    void assertDone(String queue, String body) throws Exception {
        eventually()
                .until(() -> deadLetters(queue).contains(body)
                        || (app.effects.of(queue).contains(body) && messagesIn(queue) == 0));
        assertThat(deadLetters(queue)).doesNotContain(body);
        assertThat(app.effects.of(queue)).containsOnlyOnce(body);
    }

    void assertKept(String queue, String body) throws Exception {
        eventually().until(() -> deadLetters(queue).contains(body) && messagesIn(queue) == 0);
        assertThat(deadLetters(queue)).containsOnlyOnce(body);
        assertThat(app.effects.of(queue)).doesNotContain(body);
    }

    String newOrder() {
        return newOrder(app);
    }

    String newOrder(App in) {
        String id = "q" + ++keys;
        in.effects.jdbc.update("INSERT INTO orders (id, status) VALUES (?, 'created')", id);
        return id;
    }

    static IntConsumer outage(int times) {
        return tries -> {
            if (tries <= times) {
                throw new IllegalStateException(new SQLRecoverableException("the database is down"));
            }
        };
    }

    static IntConsumer failures(int times) {
        return tries -> {
            if (tries <= times) {
                throw new IllegalArgumentException("the work fails");
            }
        };
    }
}
