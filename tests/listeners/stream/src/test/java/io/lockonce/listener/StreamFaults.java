package io.lockonce.listener;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.listener.faults.Event;
import io.lockonce.listener.faults.KafkaUnderTest;
import io.lockonce.listener.faults.Ledger;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.stereotype.Component;

/** Spring Cloud Stream's part of {@code scripts/broker-fault-test}, with the Kafka binder. */
public final class StreamFaults extends KafkaUnderTest {
    private static final String BINDINGS = "spring.cloud.stream.bindings.";
    private static final String KAFKA = "spring.cloud.stream.kafka.";

    abstract static class Base implements Consumer<Event> {
        @Autowired
        Ledger ledger;
    }

    @Component("pay")
    static class Payments extends Base {
        @Override
        @Idempotent(name = "book-payment", key = "#payment.id")
        public void accept(Event payment) {
            ledger.book(payment);
        }
    }

    @Component("advance")
    static class Notices extends Base {
        @Override
        @IdempotentTransition(machine = "order", id = "#notice.id", to = "#notice.value")
        public void accept(Event notice) {
            ledger.book(notice);
        }
    }

    @Component("payByHand")
    static class PaymentsByHand extends Base {
        @Override
        public void accept(Event payment) {
            ledger.bookOnce(payment);
        }
    }

    public StreamFaults(Path directory) throws Exception {
        super(directory);
    }

    @Override
    public List<Class<?>> listeners() {
        return List.of(Payments.class, Notices.class, PaymentsByHand.class);
    }

    @Override
    public List<String> settings() {
        List<String> settings = new ArrayList<>(List.of(
                "spring.cloud.function.definition=pay;advance;payByHand",
                "spring.cloud.stream.default-binder=kafka",
                KAFKA + "binder.brokers=" + address));
        SESSION.forEach(setting -> settings.add(KAFKA + "binder.consumer-properties." + setting));
        settings.addAll(bind("pay", PAYMENTS, PAYMENTS + "-dlt"));
        settings.addAll(bind("advance", NOTICES, NOTICES + "-dlt"));
        settings.addAll(bind("payByHand", BY_HAND, BY_HAND + "-dlt"));
        return settings;
    }

    private static List<String> bind(String function, String topic, String failuresTo) {
        String binding = function + "-in-0.";
        return List.of(
                BINDINGS + binding + "destination=" + topic,
                BINDINGS + binding + "group=" + topic,
                BINDINGS + binding + "consumer.concurrency=" + CONCURRENCY,
                KAFKA + "bindings." + binding + "consumer.enable-dlq=true",
                KAFKA + "bindings." + binding + "consumer.dlq-name=" + failuresTo);
    }
}
