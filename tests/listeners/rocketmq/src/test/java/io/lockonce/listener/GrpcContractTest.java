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
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.rocketmq.client.annotation.RocketMQMessageListener;
import org.apache.rocketmq.client.apis.consumer.ConsumeResult;
import org.apache.rocketmq.client.apis.message.MessageView;
import org.apache.rocketmq.client.core.RocketMQListener;
import org.apache.rocketmq.client.java.message.MessageViewImpl;
import org.apache.rocketmq.client.support.DefaultListenerContainer;
import org.apache.rocketmq.shaded.com.google.protobuf.ByteString;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.transaction.annotation.Transactional;

/** Version 5's client through its Spring starter, on the proxy. */
class GrpcContractTest extends ListenerContract {
    private static final String BODY = "T(io.lockonce.listener.GrpcContractTest.Bodies).of(#message)";
    private static final String MESSAGE_KEY = BODY + ".split(':')[0]";

    @TempDir
    static Path directory;

    private RocketServer rocket;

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

    @Override
    App start(String database, List<String> settings) throws Exception {
        rocket = new RocketServer(directory, true, LISTENERS);
        List<String> all = new ArrayList<>(settings);
        all.add(RocketServer.GRPC_STARTER_ONLY);
        all.add("rocketmq.push-consumer.endpoints=" + rocket.proxyAddress);
        return new App(database, all, Containers.class, Once.class, Transition.class, Locked.class);
    }

    @Override
    void stop() {
        rocket.close();
    }

    @Override
    void send(String listener, String body) throws Exception {
        rocket.send(listener, body);
    }

    @Override
    List<String> deadLetters(String listener) {
        return rocket.deadLetters(listener);
    }

    @Override
    boolean isSettled(String listener) {
        int accepted = app.context.getBean(Containers.class).accepted.getOrDefault(listener, 0);
        return accepted + deadLetters(listener).size() == rocket.sent(listener);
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

    private static MessageView view(String body, int attempt) {
        Message.Builder message = Message.newBuilder().setBody(ByteString.copyFromUtf8(body));
        message.getSystemPropertiesBuilder().setDeliveryAttempt(attempt).setReceiptHandle("handle " + attempt);
        return MessageViewImpl.fromProtobuf(message.build());
    }
}
