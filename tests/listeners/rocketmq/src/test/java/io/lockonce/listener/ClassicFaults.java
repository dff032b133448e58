package io.lockonce.listener;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.listener.faults.Event;
import io.lockonce.listener.faults.Ledger;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.apache.rocketmq.common.message.MessageExt;
import org.apache.rocketmq.spring.annotation.RocketMQMessageListener;
import org.apache.rocketmq.spring.core.RocketMQListener;
import org.springframework.beans.factory.annotation.Autowired;

/** The classic client's part of {@code scripts/broker-fault-test}, through its Spring starter. */
public final class ClassicFaults extends RocketUnderTest {

    abstract static class Base {
        @Autowired
        Ledger ledger;
    }

    @RocketMQMessageListener(topic = PAYMENTS, consumerGroup = PAYMENTS, consumeThreadNumber = CONCURRENCY)
    static class Payments extends Base implements RocketMQListener<MessageExt> {
        @Override
        @Idempotent(name = "book-payment", key = "#message.keys")
        public void onMessage(MessageExt message) {
            ledger.book(Event.read(ByteBuffer.wrap(message.getBody())));
        }
    }

    /** The fixture's broker has none of the usual growing pauses, so there are more tries, a second apart. */
    @RocketMQMessageListener(
            topic = NOTICES,
            consumerGroup = NOTICES,
            consumeThreadNumber = CONCURRENCY,
            maxReconsumeTimes = 59,
            delayLevelWhenNextConsume = RocketBroker.ONE_SECOND)
    static class Notices extends Base implements RocketMQListener<Event> {
        @Override
        @IdempotentTransition(machine = "order", id = "#notice.id", to = "#notice.value")
        public void onMessage(Event notice) {
            ledger.book(notice);
        }
    }

    @RocketMQMessageListener(topic = BY_HAND, consumerGroup = BY_HAND, consumeThreadNumber = CONCURRENCY)
    static class PaymentsByHand extends Base implements RocketMQListener<MessageExt> {
        @Override
        public void onMessage(MessageExt message) {
            ledger.bookOnce(Event.read(ByteBuffer.wrap(message.getBody())));
        }
    }

    public ClassicFaults(Path directory) throws Exception {
        super(directory, false);
    }

    @Override
    public List<Class<?>> listeners() {
        return List.of(Payments.class, Notices.class, PaymentsByHand.class);
    }

    @Override
    public List<String> settings() {
        return List.of("rocketmq.name-server=" + rocket.address, RocketServer.CLASSIC_STARTER_ONLY);
    }

    /** A message is in no topic of its group during the pause before a retry. */
    @Override
    public Duration hiddenFor() {
        return Duration.ofSeconds(5);
    }
}
