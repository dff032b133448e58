package io.lockonce.listener;

import static io.lockonce.listener.App.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.util.Assert;

/** An early event whose container has no retry topic. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class EarlyRecordCases {
    private final KafkaFixture kafka;
    private App app;
    private int orders;

    EarlyRecordCases(KafkaFixture kafka) {
        this.kafka = kafka;
    }

    @BeforeAll
    void start() {
        app = kafka.start(App.inMemory(), List.of(), KeptRecordListeners.Factories.class, EarlyListeners.class);
    }

    @AfterAll
    void stop() {
        app.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"waits", "waits-unsought", "waits-by-hand", "waits-batch"})
    void itComesAgainBehindTheOthersWithNoCopy(String topic) {
        String order = newOrder();
        kafka.send(topic, newOrder() + ":paid");
        long before = kafka.server.written(topic);

        kafka.send(topic, order + ":shipped", order + ":paid");

        kafka.awaitConsumed(topic);
        assertThat(app.effects.of(topic)).containsSubsequence(order + ":paid", order + ":shipped");
        assertThat(kafka.server.written(topic)).isEqualTo(before + 2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"waits", "waits-unsought", "waits-by-hand", "waits-batch"})
    void whenItsTurnComesItCanWaitOutAnOutageOrFailAlone(String topic) {
        String fails = newOrder();
        String waits = newOrder();
        String broken = newOrder() + ":paid";
        app.effects.script(topic, fails + ":shipped", tries -> Assert.state(false, "it never works"));
        app.effects.script(topic, waits + ":shipped", QueueCases.outage(2));
        app.effects.script(topic, broken, tries -> Assert.state(false, "it never works"));

        kafka.send(topic, fails + ":shipped", waits + ":shipped", broken, fails + ":paid", waits + ":paid");

        kafka.awaitConsumed(topic);
        assertThat(app.effects.of(topic)).containsOnlyOnce(fails + ":paid", waits + ":paid", waits + ":shipped");
        assertThat(app.effects.tries(topic, fails + ":shipped")).isPositive();
        assertThat(kafka.server.written(topic + "-dlt")).isEqualTo(2);
    }

    @Test
    void itGivesAFailingRecordOfItsBatchNoFurtherTries() {
        String topic = "waits-held";
        String order = newOrder();
        String broken = newOrder() + ":paid";
        app.effects.script(topic, broken, tries -> Assert.state(false, "it never works"));

        kafka.send(topic, order + ":shipped", broken, order + ":paid");

        kafka.awaitConsumed(topic);
        assertThat(app.effects.of(topic)).containsExactly(order + ":paid", order + ":shipped");
        assertThat(app.effects.tries(topic, broken)).isEqualTo(4);
    }

    @Test
    void itIsADeadLetterIfItsContainerCanPauseInTheMiddleOfAPoll() {
        String order = newOrder();

        kafka.send("cannot-wait", order + ":shipped", order + ":paid");

        kafka.awaitConsumed("cannot-wait");
        assertThat(app.effects.of("cannot-wait")).containsExactly(order + ":paid");
        assertThat(kafka.server.written("cannot-wait-dlt")).isOne();
    }

    @Test
    void itOutlastsItsConsumerAndThoseBehindItDoNotComeAgain() {
        String topic = "waits-restarted";
        String order = newOrder();
        String broken = newOrder() + ":paid";
        String last = newOrder() + ":paid";
        app.effects.script(topic, broken, tries -> Assert.state(false, "it never works"));
        MessageListenerContainer container =
                app.context.getBean(KafkaListenerEndpointRegistry.class).getListenerContainer(topic);
        kafka.send(topic, order + ":shipped", broken, last);
        eventually().until(() -> app.effects.of(topic).contains(last));

        container.stop();
        assertThat(kafka.server.committed(topic, topic)).isZero();
        kafka.send(topic, order + ":paid");
        container.start();

        kafka.awaitConsumed(topic);
        assertThat(app.effects.of(topic)).containsExactly(last, order + ":paid", order + ":shipped");
        assertThat(app.effects.tries(topic, broken)).isOne();
    }

    @Test
    void itIsADeadLetterIfTheListenerMayHaveChangedIt() {
        kafka.send("waits-changed", newOrder());

        kafka.awaitConsumed("waits-changed");
        assertThat(kafka.server.written("waits-changed-dlt")).isOne();
        assertThat(app.effects.tries("waits-changed", "xx") + app.effects.tries("waits-changed", "xxx"))
                .isZero();
    }

    private String newOrder() {
        String id = "e" + ++orders;
        app.effects.jdbc.update("INSERT INTO orders (id, status) VALUES (?, 'created')", id);
        return id;
    }
}
