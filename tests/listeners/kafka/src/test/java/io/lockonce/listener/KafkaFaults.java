package io.lockonce.listener;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.listener.faults.Event;
import io.lockonce.listener.faults.KafkaUnderTest;
import io.lockonce.listener.faults.Ledger;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;

/** Spring Kafka's part of {@code scripts/broker-fault-test}. */
public final class KafkaFaults extends KafkaUnderTest {

    static class Listeners {
        @Autowired
        Ledger ledger;

        @Bean
        static DefaultErrorHandler errors(KafkaTemplate<?, ?> template) {
            return new DefaultErrorHandler(new DeadLetterPublishingRecoverer(template));
        }

        @KafkaListener(topics = PAYMENTS, groupId = PAYMENTS)
        @Idempotent(name = "book-payment", key = "#payment.id")
        public void pay(Event payment) {
            ledger.book(payment);
        }

        @KafkaListener(topics = NOTICES, groupId = NOTICES)
        @IdempotentTransition(machine = "order", id = "#notice.id", to = "#notice.value")
        public void advance(Event notice) {
            ledger.book(notice);
        }

        @KafkaListener(topics = BY_HAND, groupId = BY_HAND)
        public void payByHand(Event payment) {
            ledger.bookOnce(payment);
        }
    }

    public KafkaFaults(Path directory) throws Exception {
        super(directory);
    }

    @Override
    public List<Class<?>> listeners() {
        return List.of(Listeners.class);
    }

    @Override
    public List<String> settings() {
        List<String> settings = new ArrayList<>(List.of(
                "spring.kafka.bootstrap-servers=" + address,
                "spring.kafka.consumer.auto-offset-reset=earliest",
                "spring.kafka.listener.concurrency=" + CONCURRENCY));
        SESSION.forEach(setting -> settings.add("spring.kafka.consumer.properties." + setting));
        return settings;
    }
}
