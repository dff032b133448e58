package io.lockonce.listener;

import static io.lockonce.listener.App.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.listener.App.Effects;
import io.lockonce.lock.spring.DistributedLock;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyContext;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyStatus;
import org.apache.rocketmq.client.consumer.listener.ConsumeOrderlyContext;
import org.apache.rocketmq.client.consumer.listener.ConsumeOrderlyStatus;
import org.apache.rocketmq.client.consumer.listener.MessageListenerConcurrently;
import org.apache.rocketmq.client.consumer.listener.MessageListenerOrderly;
import org.apache.rocketmq.common.message.MessageExt;
import org.apache.rocketmq.remoting.protocol.heartbeat.MessageModel;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.jdbc.CannotGetJdbcConnectionException;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.util.Assert;

/** Beans that are the classic client's own listeners. Their consumers are registered after start-up. */
class OwnListenerTest {
    private static final String KEY = "#messages[0].keys";
    private static final List<String> SETTINGS = List.of(
            RocketServer.CLASSIC_STARTER_ONLY,
            "lockonce.lock.backend=local",
            "logging.level.io.lockonce.support.messaging=off");

    private static RocketServer rocket;
    private static App app;

    abstract static class Base {
        @Autowired
        Effects effects;

        String work(List<MessageExt> messages) {
            assertThat(messages).hasSize(1);
            String body = new String(messages.get(0).getBody(), UTF_8);
            if (body.equals("changing")) {
                Arrays.fill(messages.get(0).getBody(), (byte) '?');
                messages.get(0).setKeys("changed");
            }
            effects.work(messages.get(0).getTopic(), body);
            return body;
        }

        /** Does the work, and tells whether this is the first try of a message that is to be rejected then. */
        boolean rejects(List<MessageExt> messages) {
            String body = work(messages);
            return body.equals("later") && effects.tries(messages.get(0).getTopic(), body) == 1;
        }
    }

    static class Once extends Base implements MessageListenerConcurrently {
        @Override
        @Idempotent(name = "once", key = KEY)
        public ConsumeConcurrentlyStatus consumeMessage(List<MessageExt> messages, ConsumeConcurrentlyContext context) {
            String body = work(messages);
            boolean first = effects.tries(messages.get(0).getTopic(), body) == 1;
            if (first && body.equals("index")) {
                context.setAckIndex(-1);
            }
            return first && body.equals("later")
                    ? ConsumeConcurrentlyStatus.RECONSUME_LATER
                    : first && body.equals("null") ? null : ConsumeConcurrentlyStatus.CONSUME_SUCCESS;
        }
    }

    static class Transition extends Base implements MessageListenerConcurrently {
        @Override
        @IdempotentTransition(
                machine = "order",
                id = KEY,
                to = "new String(#messages[0].body).split(':')[1]",
                onSkip = "T(org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyStatus).CONSUME_SUCCESS")
        public ConsumeConcurrentlyStatus consumeMessage(List<MessageExt> messages, ConsumeConcurrentlyContext context) {
            work(messages);
            return ConsumeConcurrentlyStatus.CONSUME_SUCCESS;
        }
    }

    static class Locked extends Base implements MessageListenerConcurrently {
        @Override
        @DistributedLock(name = "locked", key = KEY)
        @Transactional
        public ConsumeConcurrentlyStatus consumeMessage(List<MessageExt> messages, ConsumeConcurrentlyContext context) {
            return rejects(messages)
                    ? ConsumeConcurrentlyStatus.RECONSUME_LATER
                    : ConsumeConcurrentlyStatus.CONSUME_SUCCESS;
        }
    }

    static class Orderly extends Base implements MessageListenerOrderly {
        @Override
        @DistributedLock(name = "orderly", key = KEY)
        @Transactional
        public ConsumeOrderlyStatus consumeMessage(List<MessageExt> messages, ConsumeOrderlyContext context) {
            context.setSuspendCurrentQueueTimeMillis(10);
            return rejects(messages)
                    ? ConsumeOrderlyStatus.SUSPEND_CURRENT_QUEUE_A_MOMENT
                    : ConsumeOrderlyStatus.SUCCESS;
        }
    }

    /** Its consumer is no bean, so Lockonce knows nothing of it. */
    static class Hidden implements DisposableBean {
        private final DefaultMQPushConsumer consumer;

        Hidden(Locked listener) throws Exception {
            consumer = consumer(FailingStart.NAME, listener);
            consumer.start();
        }

        @Override
        public void destroy() {
            consumer.shutdown();
        }
    }

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        rocket = new RocketServer(
                directory,
                false,
                List.of(
                        "rejected",
                        "poison",
                        "early",
                        "prefix",
                        "ordered",
                        "broadcast",
                        "broadcast-later",
                        "orderly-bean",
                        "orderly-hidden",
                        "changing",
                        FailingStart.NAME,
                        "stopped",
                        "closed-concurrent",
                        "closed-orderly",
                        "closed-broadcast"));
        app = newApp();
    }

    private static App newApp() {
        return new App(App.inMemory(), SETTINGS, Once.class, Transition.class, Locked.class, Orderly.class);
    }

    @AfterAll
    static void stop() {
        try (RocketServer server = rocket) {
            app.close();
        }
    }

    @Test
    void aMessageThatTheListenerRejectsIsRolledBackAndComesAgain() throws Exception {
        send("rejected", "twice", "later", "twice", "null", "index", "b");

        consume(app, "rejected", Once.class, consumer -> {});

        eventually()
                .untilAsserted(() -> assertThat(app.effects.of("rejected"))
                        .containsExactlyInAnyOrder("twice", "later", "null", "index", "b"));
        for (String body : List.of("later", "null", "index")) {
            assertThat(app.effects.tries("rejected", body)).isEqualTo(2);
        }
    }

    @Test
    void aMessageBehindOneThatAlwaysFailsTakesEffect() throws Exception {
        app.effects.script("poison", "bad", tries -> Assert.state(false, "it never works"));
        send("poison", "before", "bad", "behind");

        consume(app, "poison", Once.class, consumer -> consumer.setMaxReconsumeTimes(0));

        eventually().until(() -> rocket.deadLetters("poison").contains("bad"));
        assertThat(app.effects.of("poison")).containsExactly("before", "behind");
        assertThat(rocket.deadLetters("poison")).doesNotContain("before");
    }

    @Test
    void anEarlyEventDoesNotHoldUpItsBatch() throws Exception {
        app.effects.jdbc.update("INSERT INTO orders (id, status) VALUES ('o', 'created')");
        send("early", "o:shipped", "o:paid");

        consume(app, "early", Transition.class, consumer -> consumer.setMaxReconsumeTimes(1));

        eventually().untilAsserted(() -> assertThat(app.effects.of("early")).containsExactly("o:paid", "o:shipped"));
    }

    @Test
    void withTheLockAloneAFailureRepeatsNoOtherMessageOfTheBatch() throws Exception {
        app.effects.script("prefix", "flaky", tries -> Assert.state(tries > 1, "the first try fails"));
        send("prefix", "before", "flaky", "behind");

        consume(app, "prefix", Locked.class, consumer -> {});

        eventually().until(() -> app.effects.of("prefix").containsAll(List.of("flaky", "behind")));
        assertThat(app.effects.of("prefix")).containsExactlyInAnyOrder("before", "flaky", "behind");
    }

    @Test
    void anOrderlyConsumerWaitsInOrderAndUsesUpNoDelivery() throws Exception {
        app.effects.script("ordered", "first", tries -> failAsInAnOutage(tries < 3));
        send("ordered", "first", "second");

        consume(app, "ordered", Orderly.class, consumer -> consumer.setMaxReconsumeTimes(0));

        eventually().untilAsserted(() -> assertThat(app.effects.of("ordered")).containsExactly("first", "second"));
        assertThat(rocket.deadLetters("ordered")).isEmpty();
    }

    @Test
    void aBroadcastThatFailsIsHeld() throws Exception {
        app.effects.script("broadcast", "a", tries -> {
            failAsInAnOutage(tries == 1);
            Assert.state(tries > 2, "not yet");
        });
        send("broadcast", "a");

        consume(app, "broadcast", Locked.class, consumer -> consumer.setMessageModel(MessageModel.BROADCASTING));

        eventually().untilAsserted(() -> assertThat(app.effects.of("broadcast")).containsExactly("a"));
    }

    @Test
    void aBroadcastThatTheListenerRejectsIsTriedAgain() throws Exception {
        send("broadcast-later", "later");

        consume(app, "broadcast-later", Locked.class, each -> each.setMessageModel(MessageModel.BROADCASTING));

        eventually().until(() -> app.effects.tries("broadcast-later", "later") == 2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"orderly-bean", "orderly-hidden"})
    void withTheLockAloneAFailureRepeatsNoOtherMessageOfAnOrderlyBatch(String topic) throws Exception {
        app.effects.script(topic, "flaky", QueueCases.failures(2));
        send(topic, "before", "flaky", "between", "later", "behind");

        DefaultMQPushConsumer hidden = consumer(topic, app.context.getBean(Orderly.class));
        try {
            if (topic.endsWith("bean")) {
                consume(app, topic, Orderly.class, consumer -> {});
            } else {
                hidden.start();
            }
            eventually().until(() -> app.effects.of(topic).contains("behind"));
        } finally {
            hidden.shutdown();
        }

        // With the lock alone, a rejection rolls nothing back.
        assertThat(app.effects.of(topic)).containsExactly("before", "flaky", "between", "later", "later", "behind");
    }

    @Test
    void everyTrySeesTheMessageAsItWasSent() throws Exception {
        app.effects.script("changing", "changing", QueueCases.outage(2));
        send("changing", "changing", "changing", "last");

        consume(app, "changing", Once.class, consumer -> {});

        eventually().until(() -> app.effects.of("changing").contains("last"));
        assertThat(app.effects.of("changing")).containsExactly("changing", "last");
    }

    @Test
    void aMessageStopsWaitingWhenStartUpFails() throws Exception {
        send(FailingStart.NAME, FailingStart.NAME);

        FailingStart.assertEndsTheWait(SETTINGS, FailingStart.Early.class, Locked.class, Hidden.class);
    }

    @Test
    void aBroadcastIsNotDeduplicated() {
        assertThatThrownBy(() ->
                        consume(app, "broadcast", Once.class, each -> each.setMessageModel(MessageModel.BROADCASTING)))
                .hasMessageContaining("CLUSTERING");
    }

    @Test
    void aMessageThatWaitsWhenItsConsumerStopsComesAgain() throws Exception {
        AtomicBoolean down = new AtomicBoolean(true);
        app.effects.script("stopped", "a", tries -> failAsInAnOutage(down.get()));
        send("stopped", "a");
        DefaultMQPushConsumer first = consume(app, "stopped", Once.class, each -> each.setMaxReconsumeTimes(0));
        eventually().until(() -> app.effects.tries("stopped", "a") > 0);

        first.shutdown();
        down.set(false);
        consume(app, "stopped", Once.class, consumer -> {});

        eventually().untilAsserted(() -> assertThat(app.effects.of("stopped")).containsExactly("a"));
        assertThat(rocket.deadLetters("stopped")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"closed-concurrent", "closed-orderly", "closed-broadcast"})
    void aMessageThatWaitsWhenTheApplicationClosesComesAgain(String topic) throws Exception {
        Class<?> listener = topic.equals("closed-orderly") ? Orderly.class : Locked.class;
        String instance = UUID.randomUUID().toString();
        Consumer<DefaultMQPushConsumer> settings = consumer -> {
            consumer.setMaxReconsumeTimes(0);
            consumer.setInstanceName(instance);
            consumer.setAwaitTerminationMillisWhenShutdown(10_000);
            consumer.setMessageModel(
                    topic.equals("closed-broadcast") ? MessageModel.BROADCASTING : MessageModel.CLUSTERING);
        };
        send(topic, "a");
        try (App closing = newApp()) {
            closing.effects.script(topic, "a", tries -> failAsInAnOutage(true));
            consume(closing, topic, listener, settings);
            eventually().until(() -> closing.effects.tries(topic, "a") > 0);
        }

        consume(app, topic, listener, settings);

        eventually()
                .until(() -> !app.effects.of(topic).isEmpty()
                        || !rocket.deadLetters(topic).isEmpty());
        assertThat(rocket.deadLetters(topic)).isEmpty();
    }

    private static void failAsInAnOutage(boolean down) {
        if (down) {
            throw new CannotGetJdbcConnectionException("the database is down", new SQLException("refused", "08001"));
        }
    }

    private static void send(String topic, String... bodies) throws Exception {
        for (String body : bodies) {
            rocket.send(topic, body);
        }
    }

    /** Returns a consumer that has yet to start. What has been sent before comes as one batch. */
    private static DefaultMQPushConsumer consumer(String topic, Object listener) throws Exception {
        DefaultMQPushConsumer consumer = rocket.consumer(topic);
        consumer.setConsumeMessageBatchMaxSize(10);
        consumer.subscribe(topic, "*");
        if (listener instanceof MessageListenerOrderly orderly) {
            consumer.registerMessageListener(orderly);
        } else {
            consumer.registerMessageListener((MessageListenerConcurrently) listener);
        }
        return consumer;
    }

    /** Starts a consumer as a bean. */
    private static DefaultMQPushConsumer consume(
            App in, String topic, Class<?> listener, Consumer<DefaultMQPushConsumer> settings) throws Exception {
        DefaultMQPushConsumer consumer = consumer(topic, in.context.getBean(listener));
        settings.accept(consumer);
        String name = UUID.randomUUID().toString();
        ((GenericApplicationContext) in.context)
                .registerBean(name, DefaultMQPushConsumer.class, () -> consumer, bean -> {
                    bean.setDestroyMethodName("shutdown");
                });
        in.context.getBean(name);
        consumer.start();
        return consumer;
    }
}
