package io.lockonce.listener;

import static io.lockonce.listener.App.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.listener.KafkaListeners.Stalling;
import io.lockonce.support.SetupException;
import io.lockonce.test.server.DatabaseServer;
import io.lockonce.test.server.KafkaServer;
import io.lockonce.test.server.Relay;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.listener.MessageListenerContainer;

class KafkaTest {
    private static App app;

    private static KafkaServer kafka;
    private static KafkaFixture fixture;

    @BeforeAll
    static void startBroker(@TempDir Path directory) {
        fixture = new KafkaFixture(directory);
        kafka = fixture.server;
        app = start(
                App.inMemory(),
                KafkaListeners.Keys.class,
                KafkaListeners.Handlers.class,
                KafkaListeners.Retried.class,
                KafkaListeners.Callers.class);
    }

    /** Nested, so that one broker serves both. */
    @Nested
    class AnEarlyEvent extends EarlyRecordCases {
        AnEarlyEvent() {
            super(fixture);
        }
    }

    @AfterAll
    static void stopBroker() {
        app.close();
        fixture.close();
    }

    private static App start(String database, Class<?>... beans) {
        return fixture.start(
                database, List.of("lockonce.idempotent.kafka.consume-only-groups=outage-transaction"), beans);
    }

    private static void send(String topic, String... records) {
        fixture.send(topic, records);
    }

    private static List<String> effectsOf(String topic, String... records) {
        send(topic, records);
        eventually().until(() -> kafka.isConsumed(topic, topic));
        return app.effects.of(topic);
    }

    @Test
    void eachGroupThatSharesAHandlerHandlesARecordOnce() {
        send("shared", "a", "b", "a");

        for (String group : List.of("billing", "mailing")) {
            eventually().until(() -> kafka.isConsumed("shared", group));
            assertThat(app.effects.of(group)).containsExactly("a", "b");
        }
    }

    @Test
    void everyStrategyWorksOnAListener() {
        String token = app.context.getBean(IdempotencyTemplate.class).issueToken("token");

        assertThat(effectsOf("header", "1=a", "2=a", "1=a")).containsExactly("a", "a");
        assertThat(effectsOf("handlers", "a", "a", "b")).containsExactly("a", "b");
        assertThat(effectsOf("submit", "1=a", "2=a", "3=b")).containsExactly("a", "b");
        assertThat(effectsOf("token", token + "=a", token + "=a")).containsExactly("a");
        assertThat(effectsOf("newer", "v=2", "v=1", "v=10", "v=10")).containsExactly("2", "10");
    }

    @Test
    void anApplicationThatKeepsFailedRecordsItselfGetsThemAfterTenTries() {
        try (App own = fixture.start(
                App.inMemory(),
                List.of("lockonce.idempotent.kafka.require-dead-letters=false"),
                KafkaListeners.Poisoned.class)) {
            effectsOf("record", "1=a", "2=poison", "1=a", "3=b");
            assertThat(own.effects.of("record")).containsExactly("a", "b");
            assertThat(own.effects.tries("record", "poison")).isEqualTo(10);

            effectsOf("batch", "1=a", "1=a", "2=flaky", "3=poison", "2=flaky", "4=b");
            assertThat(own.effects.of("batch")).containsExactly("a", "flaky", "b");
            assertThat(own.effects.tries("batch", "a")).isOne();
        }
    }

    @Test
    void aDuplicateIsAcknowledgedAndAnAcknowledgementWaitsForTheCommit() {
        assertThat(effectsOf("manual", "a", "later", "a")).containsExactly("a", "later");

        send("manual", "crash");
        MessageListenerContainer container =
                app.context.getBean(KafkaListenerEndpointRegistry.class).getListenerContainer("manual");
        eventually().until(() -> !container.isRunning());
        assertThat(kafka.committed("manual", "manual")).isEqualTo(3);
    }

    @Test
    void aBatchIsAcknowledgedOnceAllItsRecordsAre() {
        assertThat(effectsOf("manual-batch", "a", "a", "later", "b")).containsExactly("a", "later", "b");
        assertThat(effectsOf("manual-batch", "b", "a")).hasSize(3);
    }

    @Test
    void anEarlyEventWaitsInTheRetryTopicAndAConflictEndsAsADeadLetter() {
        app.effects.jdbc.update("INSERT INTO orders (id, status) VALUES ('1', 'created'), ('2', 'created')");

        effectsOf("events", "1=shipped", "1=paid", "2=cancelled", "2=paid");
        eventually().until(() -> kafka.isConsumed("events-retry", "events-retry"));

        assertThat(effectsOf("events", "1=paid")).containsExactly("1 paid", "2 cancelled", "1 shipped");
        assertThat(kafka.written("events-dlt")).isOne();
        assertThat(kafka.written("events-retry")).isEqualTo(4);
    }

    @Test
    void aRetryTopicSharesItsRecordsWithTheMainGroup() {
        effectsOf("retried", "a", "a");
        eventually().until(() -> kafka.isConsumed("retried-retry", "retried-retry"));

        assertThat(kafka.written("retried-retry")).isOne();
        assertThat(app.effects.of("retried")).containsExactly("a");
    }

    @Test
    void aTransitionListenerNeedsAPlaceForEarlyEvents() {
        assertThatThrownBy(() ->
                        start(App.inMemory(), KafkaListeners.Transitions.class).close())
                .rootCause()
                .isInstanceOf(SetupException.class)
                .hasMessageContainingAll("would be dropped", "@RetryableTopic");
        assertThatThrownBy(() -> start(App.inMemory(), KafkaListeners.Transitions.class, KafkaListeners.OnlyLogs.class)
                        .close())
                .rootCause()
                .hasMessageContaining("would be dropped");

        try (App kept = fixture.start(
                App.inMemory(),
                List.of("lockonce.idempotent.kafka.early-attempts=3"),
                KafkaListeners.Transitions.class,
                KafkaListeners.DeadLetters.class)) {
            effectsOf("transitions", "missing");
            assertThat(kafka.written("transitions-dlt")).isOne();
        }
    }

    @Test
    void anEarlyEventWithNowhereToGoHoldsUpItsPartition() {
        app.effects.jdbc.update("INSERT INTO orders (id, status) VALUES ('9', 'created')");

        send("below", "9");
        eventually().until(() -> app.effects.tries("below-tries", "9") > 0);
        eventually().during(Duration.ofSeconds(2)).until(() -> kafka.committed("below", "below") == 0);
        app.effects.jdbc.update("UPDATE orders SET status = 'paid' WHERE id = '9'");

        assertThat(effectsOf("below")).containsExactly("9");
    }

    @Test
    void anOutageDoesNotUseUpTheTriesOfAWholeBatch() {
        assertThat(effectsOf("mixed", "a")).hasSize(13);
    }

    @Test
    void acknowledgingWithoutTheParameterFailsStartUp() {
        List<String> settings =
                List.of("spring.kafka.bootstrap-servers=" + kafka.address(), "spring.kafka.listener.ack-mode=manual");

        assertThatThrownBy(() -> new App(App.inMemory(), settings, KafkaListeners.AcknowledgesByHeader.class).close())
                .rootCause()
                .hasMessageContaining("Acknowledgment parameter");
    }

    @Test
    void aBatchThatCannotBeSplitFailsStartUp() {
        assertThatThrownBy(() -> start(App.inMemory(), KafkaListeners.WholeBatchHeaders.class)
                        .close())
                .rootCause()
                .hasMessageContaining("cannot be split");
    }

    @Test
    void noRecordIsSkippedWhileTheStoreIsDownForThirtySeconds() {
        List<String> groups = List.of("outage-record", "outage-batch", "outage-transaction", "outage-retried");
        try (DatabaseServer server = DatabaseServer.postgres();
                Relay relay = new Relay();
                App shop = start(
                        server.newDatabase().replace(":" + server.port(), ":" + relay.route(server.port())),
                        KafkaListeners.Defaults.class)) {
            send("outage", "before");
            eventually().until(() -> groups.stream().allMatch(group -> kafka.isConsumed("outage", group)));

            relay.cut();
            send("outage", "a", "b", "a", "before", "c");
            eventually()
                    .during(Duration.ofSeconds(30))
                    .until(() -> groups.stream().allMatch(group -> kafka.committed("outage", group) == 1));
            relay.heal();

            for (String group : groups) {
                eventually().until(() -> kafka.isConsumed("outage", group));
                assertThat(shop.effects.of(group)).containsExactly("before", "a", "b", "c");
            }
        }
    }

    @Test
    void afterARebalanceTheNewOwnerWaitsForTheRecordThatTheOldOneStillWorksOn() {
        String database = App.inMemory();
        send("rebalance", "a", "stall", "b");
        try (App old = start(database, Stalling.class)) {
            Stalling.STALLED.join();
            try (App heir = start(database, Stalling.class)) {
                // The heir has replayed the first record, and would have dropped the second after ten tries.
                eventually().during(Duration.ofSeconds(4)).until(() -> kafka.committed("rebalance", "rebalance") == 1);
                Stalling.GO_ON.complete(null);
                eventually().until(() -> kafka.isConsumed("rebalance", "rebalance"));

                assertThat(heir.effects.of("rebalance")).containsExactly("a", "stall", "b");
                assertThat(heir.effects.tries("rebalance", "stall")).isZero();
            } finally {
                Stalling.GO_ON.complete(null);
            }
        }
    }
}
