package io.lockonce.listener;

import static io.lockonce.listener.App.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.listener.App.Effects;
import io.lockonce.test.server.ChildProcess;
import io.lockonce.test.server.Loopback;
import java.nio.file.Path;
import java.util.List;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyContext;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyStatus;
import org.apache.rocketmq.client.consumer.listener.MessageListenerConcurrently;
import org.apache.rocketmq.common.message.Message;
import org.apache.rocketmq.common.message.MessageExt;
import org.apache.rocketmq.spring.annotation.ConsumeMode;
import org.apache.rocketmq.spring.annotation.MessageModel;
import org.apache.rocketmq.spring.annotation.RocketMQMessageListener;
import org.apache.rocketmq.spring.core.RocketMQListener;
import org.apache.rocketmq.spring.core.RocketMQTemplate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.util.Assert;

class RocketTest {
    abstract static class Payments implements RocketMQListener<MessageExt> {
        @Autowired
        Effects effects;

        @Override
        @Idempotent(name = "payment", key = "#message.keys")
        public void onMessage(MessageExt message) {
            int tries = effects.add(getClass().getSimpleName(), message.getKeys());
            Assert.state(tries > 1 || !message.getKeys().equals("flaky"), "the first try fails");
        }
    }

    @RocketMQMessageListener(
            topic = "payments",
            consumerGroup = "billing",
            consumeThreadNumber = 1,
            consumeThreadMax = 1)
    static class Billing extends Payments {}

    @RocketMQMessageListener(
            topic = "payments",
            consumerGroup = "${mailing:mailing}",
            consumeThreadNumber = 1,
            consumeThreadMax = 1)
    static class Mailing extends Payments {}

    static class Plain implements MessageListenerConcurrently {
        @Autowired
        Effects effects;

        @Override
        @Idempotent(name = "plain", key = "#messages[0].keys")
        public ConsumeConcurrentlyStatus consumeMessage(List<MessageExt> messages, ConsumeConcurrentlyContext context) {
            String key = messages.get(0).getKeys();
            return effects.add("Plain", key) == 1 && key.equals("flaky")
                    ? ConsumeConcurrentlyStatus.RECONSUME_LATER
                    : ConsumeConcurrentlyStatus.CONSUME_SUCCESS;
        }
    }

    @Test
    void aFailedMessageIsRedeliveredAndADuplicateIsNotAppliedAgain(@TempDir Path directory) throws Exception {
        String port = String.valueOf(Loopback.freePort());
        String names = Loopback.HOST + ":" + port;
        DefaultMQPushConsumer plain = new DefaultMQPushConsumer("plain");
        try (ChildProcess broker = ChildProcess.java(
                                RocketBroker.class,
                                port,
                                directory.toString(),
                                "payments",
                                "%RETRY%billing",
                                "%RETRY%mailing",
                                "%RETRY%plain")
                        .awaitOutput("ready");
                App app = new App(
                        App.inMemory(),
                        List.of("rocketmq.name-server=" + names, "rocketmq.producer.group=shop"),
                        Billing.class,
                        Mailing.class,
                        Plain.class);
                AutoCloseable stopsPlain = plain::shutdown) {
            for (String key : List.of("a", "a", "flaky", "a", "b")) {
                app.context
                        .getBean(RocketMQTemplate.class)
                        .getProducer()
                        .send(new Message("payments", "", key, key.getBytes(UTF_8)), 30_000);
            }
            plain.setNamesrvAddr(names);
            plain.setConsumeMessageBatchMaxSize(10);
            plain.subscribe("payments", "*");
            plain.registerMessageListener(app.context.getBean(MessageListenerConcurrently.class));
            plain.start();

            for (String listener : List.of("Billing", "Mailing", "Plain")) {
                eventually()
                        .untilAsserted(() ->
                                assertThat(app.effects.of(listener)).containsExactlyInAnyOrder("a", "flaky", "b"));
                assertThat(app.effects.tries(listener, "flaky")).isEqualTo(2);
                assertThat(app.effects.tries(listener, "a")).isOne();
            }
        }
    }

    @RocketMQMessageListener(topic = "t", consumerGroup = "g", messageModel = MessageModel.BROADCASTING)
    static class Broadcast extends Payments {}

    @RocketMQMessageListener(topic = "t", consumerGroup = "g", consumeMode = ConsumeMode.ORDERLY)
    static class Orderly implements RocketMQListener<String> {
        @Override
        @IdempotentTransition(machine = "order", id = "#id", to = "paid")
        public void onMessage(String id) {}
    }

    @Test
    void aListenerThatWouldLoseOrBlockMessagesFailsStartUp() {
        List<String> nowhere = List.of("rocketmq.name-server=" + Loopback.HOST + ":" + Loopback.freePort());
        assertThatThrownBy(() -> new App(App.inMemory(), nowhere, Broadcast.class).close())
                .hasMessageContaining("CLUSTERING");
        assertThatThrownBy(() -> new App(App.inMemory(), nowhere, Orderly.class).close())
                .hasMessageContaining("maxReconsumeTimes");
    }
}
