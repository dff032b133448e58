package io.lockonce.listener;

import static io.lockonce.listener.App.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.listener.App.Effects;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.spring.DistributedLock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.hook.ConsumeMessageContext;
import org.apache.rocketmq.client.hook.ConsumeMessageHook;
import org.apache.rocketmq.common.message.MessageAccessor;
import org.apache.rocketmq.common.message.MessageExt;
import org.apache.rocketmq.spring.annotation.ConsumeMode;
import org.apache.rocketmq.spring.annotation.MessageModel;
import org.apache.rocketmq.spring.annotation.RocketMQMessageListener;
import org.apache.rocketmq.spring.core.RocketMQListener;
import org.apache.rocketmq.spring.core.RocketMQPushConsumerLifecycleListener;
import org.apache.rocketmq.spring.support.RocketMQMessageConverter;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.messaging.converter.GenericMessageConverter;
import org.springframework.messaging.converter.MessageConverter;
import org.springframework.transaction.annotation.Transactional;

/** The classic client through its Spring starter. */
class StarterContractTest extends RocketContract {
    /** Notes what the client hands to a listener, and how much of it the listener accepts. */
    static class Deliveries implements ConsumeMessageHook {
        final List<MessageExt> messages = new CopyOnWriteArrayList<>();
        final AtomicInteger accepted = new AtomicInteger();

        @Override
        public String hookName() {
            return "test";
        }

        @Override
        public void consumeMessageBefore(ConsumeMessageContext context) {
            messages.addAll(context.getMsgList());
        }

        @Override
        public void consumeMessageAfter(ConsumeMessageContext context) {
            accepted.addAndGet(context.isSuccess() ? 1 : 0);
        }
    }

    abstract static class Base implements RocketMQPushConsumerLifecycleListener {
        private final Deliveries deliveries = new Deliveries();

        @Autowired
        Effects effects;

        @Override
        public void prepareStart(DefaultMQPushConsumer consumer) {
            consumer.registerConsumeMessageHook(deliveries);
        }

        Deliveries deliveries() {
            return deliveries;
        }
    }

    @RocketMQMessageListener(topic = IDEMPOTENT, consumerGroup = IDEMPOTENT, maxReconsumeTimes = DELIVERIES - 1)
    static class Once extends Base implements RocketMQListener<String> {
        @Override
        @Idempotent(name = IDEMPOTENT, key = KEY)
        @Transactional
        public void onMessage(String body) {
            effects.work(IDEMPOTENT, body);
        }
    }

    @RocketMQMessageListener(
            topic = TRANSITION,
            consumerGroup = TRANSITION,
            maxReconsumeTimes = DELIVERIES - 1,
            delayLevelWhenNextConsume = RocketBroker.ONE_SECOND)
    static class Transition extends Base implements RocketMQListener<String> {
        @Override
        @IdempotentTransition(machine = "order", id = KEY, to = VALUE)
        @Transactional
        public void onMessage(String body) {
            effects.work(TRANSITION, body);
        }
    }

    @RocketMQMessageListener(topic = LOCKED, consumerGroup = LOCKED, maxReconsumeTimes = DELIVERIES - 1)
    static class Locked extends Base implements RocketMQListener<String> {
        @Override
        @DistributedLock(name = LOCKED, key = KEY)
        @Transactional
        public void onMessage(String body) {
            effects.work(LOCKED, body);
        }
    }

    /** What the starter's converter makes of a body. */
    static final class Body {
        String text;

        Body(String text) {
            this.text = text;
        }

        public String key() {
            return text.split(":", -1)[0];
        }
    }

    @RocketMQMessageListener(topic = CHANGING, consumerGroup = CHANGING, maxReconsumeTimes = DELIVERIES - 1)
    static class Changing extends Base implements RocketMQListener<Body> {
        @Bean
        static RocketMQMessageConverter converter() {
            return new RocketMQMessageConverter() {
                @Override
                public MessageConverter getMessageConverter() {
                    DefaultConversionService conversions = new DefaultConversionService();
                    conversions.addConverter(String.class, Body.class, Body::new);
                    return new GenericMessageConverter(conversions);
                }
            };
        }

        @Override
        @Idempotent(name = CHANGING, key = "#body.key()")
        @Transactional
        public void onMessage(Body body) {
            String text = body.text;
            body.text = "changed";
            effects.work(CHANGING, text);
        }
    }

    abstract static class Payments extends Base implements RocketMQListener<MessageExt> {
        @Override
        @Idempotent(name = "payment", key = "#message.keys")
        public void onMessage(MessageExt message) {
            effects.work(getClass().getSimpleName(), new String(message.getBody(), UTF_8));
        }
    }

    @RocketMQMessageListener(topic = "billing", consumerGroup = "billing")
    static class Billing extends Payments {}

    @RocketMQMessageListener(topic = "billing", consumerGroup = "${mailing:mailing}")
    static class Mailing extends Payments {}

    @Override
    App start(String database, List<String> settings) throws Exception {
        rocket = new RocketServer(
                directory, false, List.of(IDEMPOTENT, TRANSITION, LOCKED, CHANGING, "billing", "mailing"));
        List<String> all = new ArrayList<>(settings);
        all.add("rocketmq.name-server=" + rocket.address);
        all.add(RocketServer.CLASSIC_STARTER_ONLY);
        all.add("logging.level.org.apache.rocketmq=off");
        return new App(
                database,
                all,
                Once.class,
                Transition.class,
                Locked.class,
                Changing.class,
                Billing.class,
                Mailing.class);
    }

    @Override
    int accepted(String listener) {
        Map<String, Class<? extends Base>> types = Map.of(
                IDEMPOTENT, Once.class, TRANSITION, Transition.class, LOCKED, Locked.class, CHANGING, Changing.class);
        return deliveries(types.get(listener)).accepted.get();
    }

    @Override
    void callIdempotentListener(String body) {
        app.context.getBean(Once.class).onMessage(body);
    }

    private Deliveries deliveries(Class<? extends Base> listener) {
        return app.context.getBean(listener).deliveries();
    }

    @Test
    void theBodyIsThePayloadAndEachGroupHandlesItOnce() throws Exception {
        send("billing", "a:1");
        send("billing", "a:1");

        for (Class<? extends Base> group : List.of(Billing.class, Mailing.class)) {
            eventually().until(() -> deliveries(group).accepted.get() == 2);
            assertThat(app.effects.of(group.getSimpleName())).containsExactly("a:1");
        }
    }

    @Test
    void aMessageThatWaitsDoesNotRunIntoTheConsumeTimeout() throws Exception {
        String order = newOrder();
        List<MessageExt> delivered = deliveries(Locked.class).messages;
        delivered.clear();
        try (LockHandle held = app.context.getBean(LockTemplate.class).acquire(LockRequest.of(LOCKED + ":" + order))) {
            send(LOCKED, order + ":paid");
            eventually().until(() -> !delivered.isEmpty() && consumeStart(delivered.get(0)) > 0);
            long now = System.currentTimeMillis();

            // The shortest timeout is a minute, and the client measures it from this stamp.
            eventually().until(() -> consumeStart(delivered.get(0)) > now);
        }

        assertTakesEffectOnce(LOCKED, order + ":paid");
        assertThat(delivered).hasSize(1);
    }

    private static long consumeStart(MessageExt message) {
        String stamp = MessageAccessor.getConsumeStartTimeStamp(message);
        return stamp == null ? 0 : Long.parseLong(stamp);
    }

    @RocketMQMessageListener(topic = "t", consumerGroup = "g", messageModel = MessageModel.BROADCASTING)
    static class Broadcast extends Payments {}

    @RocketMQMessageListener(topic = "t", consumerGroup = "g", consumeMode = ConsumeMode.ORDERLY)
    static class Orderly extends Transition {}

    @Test
    void aListenerThatWouldLoseOrBlockMessagesFailsStartUp() {
        List<String> settings = List.of(
                "rocketmq.name-server=" + rocket.address,
                RocketServer.CLASSIC_STARTER_ONLY,
                "lockonce.lock.backend=local");
        assertThatThrownBy(() -> new App(App.inMemory(), settings, Broadcast.class).close())
                .hasMessageContaining("CLUSTERING");
        assertThatThrownBy(() -> new App(App.inMemory(), settings, Orderly.class).close())
                .hasMessageContaining("maxReconsumeTimes");
    }
}
