package io.lockonce.listener;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import apache.rocketmq.v2.Message;
import io.lockonce.idempotent.IdempotencyConflictException;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.listener.App.Effects;
import io.lockonce.lock.spring.DistributedLock;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.rocketmq.client.annotation.RocketMQMessageListener;
import org.apache.rocketmq.client.apis.ClientConfiguration;
import org.apache.rocketmq.client.apis.ClientException;
import org.apache.rocketmq.client.apis.ClientServiceProvider;
import org.apache.rocketmq.client.apis.consumer.ConsumeResult;
import org.apache.rocketmq.client.apis.consumer.FilterExpression;
import org.apache.rocketmq.client.apis.consumer.PushConsumer;
import org.apache.rocketmq.client.apis.message.MessageView;
import org.apache.rocketmq.client.core.RocketMQListener;
import org.apache.rocketmq.client.java.message.MessageViewImpl;
import org.apache.rocketmq.client.support.DefaultListenerContainer;
import org.apache.rocketmq.shaded.com.google.protobuf.ByteString;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.transaction.annotation.Transactional;

/** Version 5's client through its Spring starter, on the proxy. */
class GrpcContractTest extends RocketContract {
    private static final String BODY = "T(io.lockonce.listener.GrpcContractTest.Bodies).of(#message)";
    private static final String MESSAGE_KEY = BODY + ".split(':')[0]";

    private static final String STARTER = "failing-starter";
    private static final String OWN = "failing-own";

    public static final class Bodies {
        private Bodies() {}

        public static String of(MessageView message) {
            return UTF_8.decode(message.getBody()).toString();
        }
    }

    /** Turns TLS off, and counts the messages that each group's listener accepts. */
    static class Containers implements BeanPostProcessor {
        final Map<String, Integer> accepted = new ConcurrentHashMap<>();

        @Override
        public Object postProcessBeforeInitialization(Object bean, String name) {
            if (bean instanceof DefaultListenerContainer container) {
                container.setSslEnabled(false);
                RocketMQListener listener = container.getMessageListener();
                container.setMessageListener(message -> {
                    ConsumeResult result = listener.consume(message);
                    accepted.merge(
                            container.getConsumerGroup(), ConsumeResult.SUCCESS.equals(result) ? 1 : 0, Integer::sum);
                    return result;
                });
            }
            return bean;
        }
    }

    abstract static class Base implements RocketMQListener {
        @Autowired
        Effects effects;

        ConsumeResult work(String listener, MessageView message) {
            String body = Bodies.of(message);
            effects.work(listener, body);
            boolean rejects = body.endsWith(":rejected") && message.getDeliveryAttempt() == 1;
            return rejects ? ConsumeResult.FAILURE : ConsumeResult.SUCCESS;
        }
    }

    @RocketMQMessageListener(topic = IDEMPOTENT, consumerGroup = IDEMPOTENT, tag = "*")
    static class Once extends Base {
        @Override
        @Idempotent(name = IDEMPOTENT, key = MESSAGE_KEY)
        @Transactional
        public ConsumeResult consume(MessageView message) {
            return work(IDEMPOTENT, message);
        }

        /** What a loop around a simple consumer would call. */
        @Idempotent(name = "received", key = MESSAGE_KEY)
        public void handle(MessageView message) {
            work("received", message);
        }
    }

    @RocketMQMessageListener(topic = TRANSITION, consumerGroup = TRANSITION, tag = "*")
    static class Transition extends Base {
        @Override
        @IdempotentTransition(
                machine = "order",
                id = MESSAGE_KEY,
                to = BODY + ".split(':')[1]",
                onSkip = "T(org.apache.rocketmq.client.apis.consumer.ConsumeResult).SUCCESS")
        @Transactional
        public ConsumeResult consume(MessageView message) {
            return work(TRANSITION, message);
        }
    }

    @RocketMQMessageListener(topic = LOCKED, consumerGroup = LOCKED, tag = "*")
    static class Locked extends Base {
        @Override
        @DistributedLock(name = LOCKED, key = MESSAGE_KEY)
        @Transactional
        public ConsumeResult consume(MessageView message) {
            return work(LOCKED, message);
        }
    }

    /** Its message cannot be changed, but its buffer can be read to the end. */
    @RocketMQMessageListener(topic = CHANGING, consumerGroup = CHANGING, tag = "*")
    static class Changing extends Base {
        @Override
        @Idempotent(name = CHANGING, key = MESSAGE_KEY)
        @Transactional
        public ConsumeResult consume(MessageView message) {
            return work(CHANGING, message);
        }
    }

    static class Starting extends Base {
        @Override
        @DistributedLock(name = FailingStart.NAME, key = MESSAGE_KEY)
        public ConsumeResult consume(MessageView message) {
            return work(FailingStart.NAME, message);
        }
    }

    @RocketMQMessageListener(topic = STARTER, consumerGroup = STARTER, tag = "*")
    static class StartingInAContainer extends Starting {}

    static class OwnConsumer implements DisposableBean {
        private final PushConsumer consumer;

        OwnConsumer(Starting listener, @Value("${rocketmq.push-consumer.endpoints}") String proxy)
                throws ClientException {
            consumer = ClientServiceProvider.loadService()
                    .newPushConsumerBuilder()
                    .setClientConfiguration(ClientConfiguration.newBuilder()
                            .setEndpoints(proxy)
                            .enableSsl(false)
                            .build())
                    .setConsumerGroup(OWN)
                    .setSubscriptionExpressions(Map.of(OWN, FilterExpression.SUB_ALL))
                    .setMessageListener(listener)
                    .build();
        }

        @Override
        public void destroy() throws IOException {
            consumer.close();
        }
    }

    @Override
    App start(String database, List<String> settings) throws Exception {
        rocket = new RocketServer(directory, true, List.of(IDEMPOTENT, TRANSITION, LOCKED, CHANGING, STARTER, OWN));
        return new App(
                database, with(settings), Containers.class, Once.class, Transition.class, Locked.class, Changing.class);
    }

    private List<String> with(List<String> settings) {
        List<String> all = new ArrayList<>(settings);
        all.add(RocketServer.GRPC_STARTER_ONLY);
        all.add("rocketmq.push-consumer.endpoints=" + rocket.proxyAddress);
        return all;
    }

    @Override
    int accepted(String listener) {
        return app.context.getBean(Containers.class).accepted.getOrDefault(listener, 0);
    }

    @Override
    void callIdempotentListener(String body) {
        app.context.getBean(Once.class).consume(view(body, 1));
    }

    @Test
    void aMessageThatTheListenerRejectsIsRolledBackAndComesAgain() throws Exception {
        String body = newOrder() + ":rejected";

        send(IDEMPOTENT, body);

        assertTakesEffectOnce(IDEMPOTENT, body);
        assertThat(app.effects.tries(IDEMPOTENT, body)).isEqualTo(2);
    }

    @Test
    void theBodyIsThePayloadOfAMessageThatTheApplicationHasReceivedItself() {
        Once listener = app.context.getBean(Once.class);

        listener.handle(view("a:1", 1));
        listener.handle(view("a:1", 2));

        assertThat(app.effects.of("received")).containsExactly("a:1");
        assertThatThrownBy(() -> listener.handle(view("a:2", 1))).isInstanceOf(IdempotencyConflictException.class);
    }

    @Test
    void aMessageThatWaitsInAContainerDoesNotHoldUpAFailedStart() throws Exception {
        send(STARTER, FailingStart.NAME);

        FailingStart.assertEndsTheWait(
                with(List.of("lockonce.lock.backend=local")),
                Containers.class,
                StartingInAContainer.class,
                FailingStart.Late.class);
    }

    @Test
    void aMessageThatWaitsInTheApplicationsOwnConsumerDoesNotHoldUpAFailedStart() throws Exception {
        send(OWN, FailingStart.NAME);

        FailingStart.assertEndsTheWait(
                with(List.of("lockonce.lock.backend=local")),
                FailingStart.Early.class,
                Starting.class,
                OwnConsumer.class);
    }

    private static MessageView view(String body, int attempt) {
        Message.Builder message = Message.newBuilder().setBody(ByteString.copyFromUtf8(body));
        message.getSystemPropertiesBuilder().setDeliveryAttempt(attempt).setReceiptHandle("handle " + attempt);
        return MessageViewImpl.fromProtobuf(message.build());
    }
}
