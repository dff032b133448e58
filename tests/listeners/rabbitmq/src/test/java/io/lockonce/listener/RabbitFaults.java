package io.lockonce.listener;

import com.rabbitmq.client.MessageProperties;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.listener.faults.BrokerUnderTest;
import io.lockonce.listener.faults.Event;
import io.lockonce.listener.faults.Ledger;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.beans.factory.annotation.Autowired;

/** RabbitMQ's part of {@code scripts/broker-fault-test}, with durable classic queues and persistent messages. */
public final class RabbitFaults implements BrokerUnderTest {
    private final Rabbit rabbit = new Rabbit();

    static class Listeners {
        @Autowired
        Ledger ledger;

        @RabbitListener(queues = PAYMENTS)
        @Idempotent(name = "book-payment", key = "#payment.id")
        public void pay(Event payment) {
            ledger.book(payment);
        }

        @RabbitListener(queues = NOTICES)
        @IdempotentTransition(machine = "order", id = "#notice.id", to = "#notice.value")
        public void advance(Event notice) {
            ledger.book(notice);
        }

        @RabbitListener(queues = BY_HAND)
        public void payByHand(Event payment) {
            ledger.bookOnce(payment);
        }
    }

    public RabbitFaults(Path unused) throws Exception {
        for (String queue : DESTINATIONS) {
            rabbit.channel.queueDeclare(queue, true, false, false, null);
        }
    }

    @Override
    public List<Class<?>> listeners() {
        return List.of(Listeners.class);
    }

    /** Leaves out the fixture's other settings, which are not the defaults. */
    @Override
    public List<String> settings() {
        return rabbit.settings("spring.rabbitmq.listener.simple.concurrency=" + CONCURRENCY).stream()
                .filter(setting -> setting.contains(".addresses=") || setting.contains(".concurrency="))
                .toList();
    }

    @Override
    public void send(String queue, List<Event> messages) throws Exception {
        for (Event event : messages) {
            byte[] body = event.json().getBytes(StandardCharsets.UTF_8);
            rabbit.channel.basicPublish("", queue, MessageProperties.PERSISTENT_TEXT_PLAIN, body);
        }
        rabbit.channel.waitForConfirmsOrDie(120_000);
    }

    @Override
    public long remaining() {
        return DESTINATIONS.stream().mapToLong(rabbit::messagesIn).sum();
    }

    @Override
    public long deadLetters() throws IOException {
        long count = 0;
        for (String queue : DESTINATIONS) {
            count += rabbit.take(queue + ".dead-letters").size();
        }
        return count;
    }
}
