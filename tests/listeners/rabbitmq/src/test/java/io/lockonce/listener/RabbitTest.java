package io.lockonce.listener;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.listener.App.Effects;
import io.lockonce.lock.spring.DistributedLock;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.springframework.amqp.core.Binding;
import org.springframework.amqp.core.BindingBuilder;
import org.springframework.amqp.core.Declarable;
import org.springframework.amqp.core.Declarables;
import org.springframework.amqp.core.DirectExchange;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.core.QueueBuilder;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.transaction.annotation.Transactional;

/** The contract, with Boot's listener retry and a dead-letter exchange that routes by a message's own key. */
class RabbitTest extends ListenerContract {
    private Rabbit rabbit;

    /** Nested, so that one node serves both. */
    @Nested
    class OwnCases extends RabbitBatchCases {
        OwnCases() {
            super(RabbitTest.this.rabbit);
        }
    }

    static class Listeners {
        @Autowired
        Effects effects;

        @Bean
        static Declarables queues() {
            DirectExchange events = new DirectExchange("events");
            DirectExchange dead = new DirectExchange("dead");
            List<Declarable> all = new ArrayList<>(List.of(events, dead));
            for (String listener : List.of(IDEMPOTENT, TRANSITION, LOCKED, CHANGING)) {
                Queue queue = QueueBuilder.durable(listener)
                        .deadLetterExchange("dead")
                        .build();
                Queue deadLetters = new Queue(listener + ".dlq");
                all.addAll(
                        List.of(queue, deadLetters, bind(queue, events, listener), bind(deadLetters, dead, listener)));
            }
            return new Declarables(all);
        }

        private static Binding bind(Queue queue, DirectExchange exchange, String listener) {
            return BindingBuilder.bind(queue).to(exchange).with("to." + listener);
        }

        @RabbitListener(queues = IDEMPOTENT)
        @Idempotent(name = IDEMPOTENT, key = KEY)
        @Transactional
        void idempotent(String body) {
            effects.work(IDEMPOTENT, body);
        }

        @RabbitListener(queues = TRANSITION)
        @IdempotentTransition(machine = "order", id = KEY, to = VALUE)
        @Transactional
        void transition(String body) {
            effects.work(TRANSITION, body);
        }

        @RabbitListener(queues = LOCKED)
        @DistributedLock(name = LOCKED, key = KEY)
        @Transactional
        void locked(String body) {
            effects.work(LOCKED, body);
        }

        @RabbitListener(queues = CHANGING)
        @Idempotent(name = CHANGING, key = "new String(#bytes).split(':')[0]")
        @Transactional
        void changing(byte[] bytes) {
            String body = new String(bytes, UTF_8);
            Arrays.fill(bytes, (byte) '?');
            effects.work(CHANGING, body);
        }
    }

    @Override
    App start(String database, List<String> settings) throws Exception {
        rabbit = new Rabbit();
        List<String> all = rabbit.settings(
                "lockonce.listener.rabbit.early-attempts=5",
                "spring.rabbitmq.listener.simple.retry.enabled=true",
                "spring.rabbitmq.listener.simple.retry.initial-interval=10ms",
                // Boot 3.5 and Boot 4 count differently.
                "spring.rabbitmq.listener.simple.retry.max-attempts=" + DELIVERIES,
                "spring.rabbitmq.listener.simple.retry.max-retries=" + (DELIVERIES - 1));
        all.addAll(settings);
        return new App(database, all, Listeners.class);
    }

    @Test
    void aMessageStopsWaitingInAnUnknownContainerWhenStartUpFails() throws Exception {
        rabbit.channel.queueDeclare(HiddenContainer.QUEUE, true, false, false, null);
        rabbit.send(HiddenContainer.QUEUE, HiddenContainer.QUEUE);

        FailingStart.assertEndsTheWait(
                rabbit.settings(), HiddenContainer.Locked.class, HiddenContainer.class, FailingStart.Early.class);

        assertThat(rabbit.messagesIn(HiddenContainer.QUEUE)).isOne();
    }

    @Override
    void stop() {
        if (rabbit != null) {
            rabbit.close();
        }
    }

    @Override
    void send(String listener, String body) throws Exception {
        // The converter gives a listener the message's own array for a body that is not text.
        String type = listener.equals(CHANGING) ? "application/octet-stream" : "text/plain";
        rabbit.send("events", "to." + listener, Rabbit.text().contentType(type), body);
    }

    @Override
    List<String> deadLetters(String listener) throws IOException {
        return rabbit.bodiesIn(listener + ".dlq");
    }

    @Override
    boolean isSettled(String listener) {
        return rabbit.messagesIn(listener) == 0;
    }

    @Override
    void callIdempotentListener(String body) {
        app.context.getBean(Listeners.class).idempotent(body);
    }
}
