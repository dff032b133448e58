package io.lockonce.listener;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.listener.faults.Event;
import io.lockonce.listener.faults.Ledger;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.apache.rocketmq.client.annotation.RocketMQMessageListener;
import org.apache.rocketmq.client.apis.consumer.ConsumeResult;
import org.apache.rocketmq.client.apis.message.MessageView;
import org.apache.rocketmq.client.core.RocketMQListener;
import org.apache.rocketmq.client.support.DefaultListenerContainer;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.BeanPostProcessor;

/** The part of {@code scripts/broker-fault-test} for version 5's client, through its Spring starter and the proxy. */
public final class GrpcFaults extends RocketUnderTest {
    private static final String NOTICE = "T(io.lockonce.listener.faults.Event).read(#message.body)";

    static class WithoutTls implements BeanPostProcessor {
        @Override
        public Object postProcessBeforeInitialization(Object bean, String name) {
            if (bean instanceof DefaultListenerContainer container) {
                container.setSslEnabled(false);
            }
            return bean;
        }
    }

    abstract static class Base implements RocketMQListener {
        @Autowired
        Ledger ledger;
    }

    @RocketMQMessageListener(
            topic = PAYMENTS,
            consumerGroup = PAYMENTS,
            tag = "*",
            consumptionThreadCount = CONCURRENCY)
    static class Payments extends Base {
        @Override
        @Idempotent(name = "book-payment", key = "#message.keys.iterator().next()")
        public ConsumeResult consume(MessageView message) {
            ledger.book(Event.read(message.getBody()));
            return ConsumeResult.SUCCESS;
        }
    }

    @RocketMQMessageListener(topic = NOTICES, consumerGroup = NOTICES, tag = "*", consumptionThreadCount = CONCURRENCY)
    static class Notices extends Base {
        @Override
        @IdempotentTransition(
                machine = "order",
                id = NOTICE + ".id",
                to = NOTICE + ".value",
                onSkip = "T(org.apache.rocketmq.client.apis.consumer.ConsumeResult).SUCCESS")
        public ConsumeResult consume(MessageView message) {
            ledger.book(Event.read(message.getBody()));
            return ConsumeResult.SUCCESS;
        }
    }

    @RocketMQMessageListener(topic = BY_HAND, consumerGroup = BY_HAND, tag = "*", consumptionThreadCount = CONCURRENCY)
    static class PaymentsByHand extends Base {
        @Override
        public ConsumeResult consume(MessageView message) {
            ledger.bookOnce(Event.read(message.getBody()));
            return ConsumeResult.SUCCESS;
        }
    }

    public GrpcFaults(Path directory) throws Exception {
        super(directory, true);
    }

    @Override
    public List<Class<?>> listeners() {
        return List.of(WithoutTls.class, Payments.class, Notices.class, PaymentsByHand.class);
    }

    @Override
    public List<String> settings() {
        return List.of("rocketmq.push-consumer.endpoints=" + rocket.proxyAddress, RocketServer.GRPC_STARTER_ONLY);
    }

    /** No offset counts an invisible message, and the broker takes up to 130 s to give up on a killed consumer. */
    @Override
    public Duration hiddenFor() {
        return Duration.ofSeconds(140);
    }
}
