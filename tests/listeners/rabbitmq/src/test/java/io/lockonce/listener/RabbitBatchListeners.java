package io.lockonce.listener;

import static io.lockonce.listener.ListenerContract.KEY;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.springframework.amqp.support.AmqpHeaders.DELIVERY_TAG;

import com.rabbitmq.client.Channel;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.listener.App.Effects;
import io.lockonce.lock.spring.DistributedLock;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.core.QueueBuilder;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.messaging.Message;
import org.springframework.transaction.annotation.Transactional;

/** Further listeners whose messages come in batches. Their container factories are in {@link RabbitListeners}. */
@Transactional
class RabbitBatchListeners {
    static final List<String> QUEUES = List.of(
            "converted",
            "whole",
            "manual-whole",
            "transitions",
            "packs",
            "failing-packs",
            "grouped.dead-letters",
            "choosy",
            "manual-choosy");

    @Autowired
    Effects effects;

    @Bean
    static Queue groupedQueue() {
        return QueueBuilder.durable("grouped")
                .deadLetterExchange("")
                .deadLetterRoutingKey("grouped.dead-letters")
                .build();
    }

    @RabbitListener(queues = "grouped", containerFactory = "grouping")
    @DistributedLock(name = "grouped", key = KEY)
    void grouped(String body) {
        effects.work("grouped", body);
    }

    @RabbitListener(queues = "converted", containerFactory = "batches", ackMode = "MANUAL")
    @Idempotent(name = "converted", key = "#messages[0].payload")
    void converted(List<Message<String>> messages, Channel channel) throws IOException {
        workAndAcknowledge("converted", messages, channel);
    }

    @RabbitListener(queues = "whole", containerFactory = "requeuingBatches")
    @DistributedLock(name = "whole", key = "#bodies")
    void whole(List<String> bodies) {
        bodies.forEach(body -> effects.work("whole", body));
    }

    @RabbitListener(queues = "manual-whole", containerFactory = "batches", ackMode = "MANUAL")
    @DistributedLock(name = "manual-whole", key = "#messages.![payload]")
    void manualWhole(List<Message<String>> messages, Channel channel) throws IOException {
        workAndAcknowledge("manual-whole", messages, channel);
    }

    @RabbitListener(queues = "choosy", containerFactory = "choosyBatches")
    @DistributedLock(name = "choosy", key = "#bodies")
    void choosy(List<String> bodies) {
        bodies.forEach(body -> effects.work("choosy", body));
    }

    @RabbitListener(queues = "manual-choosy", containerFactory = "choosyBatches", ackMode = "MANUAL")
    @DistributedLock(name = "manual-choosy", key = "#messages.![payload]")
    void manualChoosy(List<Message<String>> messages, Channel channel) throws IOException {
        workAndAcknowledge("manual-choosy", messages, channel);
    }

    @RabbitListener(queues = "transitions", containerFactory = "requeuingBatches")
    @IdempotentTransition(machine = "order", id = "#bodies[0].split(':')[0]", to = "#bodies[0].split(':')[1]")
    void transitions(List<String> bodies) {
        effects.work("transitions", bodies.get(0));
    }

    @RabbitListener(queues = "packs", containerFactory = "packs")
    @DistributedLock(name = "packs", key = "#parts[0].length")
    void packs(List<byte[]> parts) {
        String body = new String(parts.get(0), UTF_8);
        Arrays.fill(parts.get(0), (byte) '?');
        effects.work("packs", body);
    }

    @RabbitListener(queues = "failing-packs", containerFactory = "packs")
    @DistributedLock(name = "failing-packs", key = "#parts[0]")
    void failingPacks(List<String> parts) {
        parts.forEach(part -> effects.work("failing-packs", part));
    }

    private void workAndAcknowledge(String queue, List<Message<String>> messages, Channel channel) throws IOException {
        for (Message<String> message : messages) {
            effects.work(queue, message.getPayload());
            channel.basicAck(message.getHeaders().get(DELIVERY_TAG, Long.class), false);
        }
    }
}
