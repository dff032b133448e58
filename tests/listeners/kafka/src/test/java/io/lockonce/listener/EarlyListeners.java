package io.lockonce.listener;

import static io.lockonce.listener.ListenerContract.KEY;
import static io.lockonce.listener.ListenerContract.VALUE;

import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.idempotent.StateMachine;
import io.lockonce.idempotent.TransitionRequest;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.util.backoff.FixedBackOff;

/** Transitions whose containers have a dead-letter topic, and no retry topic. */
class EarlyListeners extends KeptRecordListeners.Listener {
    @Autowired
    IdempotencyTemplate idempotency;

    @Autowired
    StateMachine<String> machine;

    @Bean
    static ConcurrentKafkaListenerContainerFactory<Object, Object> deadLettersByHand(
            KeptRecordListeners.Factories all, KafkaTemplate<?, ?> template) {
        var factory = all.deadLetters(template);
        factory.getContainerProperties().setAckMode(AckMode.MANUAL_IMMEDIATE);
        return factory;
    }

    @Bean
    static ConcurrentKafkaListenerContainerFactory<Object, Object> deadLettersWithoutSeeks(
            KeptRecordListeners.Factories all, KafkaTemplate<?, ?> template) {
        var handler = new DefaultErrorHandler(new DeadLetterPublishingRecoverer(template), new FixedBackOff(0, 1));
        handler.setSeekAfterError(false);
        var factory = all.deadLetters(template);
        factory.setCommonErrorHandler(handler);
        return factory;
    }

    @Bean
    static ConcurrentKafkaListenerContainerFactory<Object, Object> deadLettersAfterPauses(
            KeptRecordListeners.Factories all, KafkaTemplate<?, ?> template) {
        var factory = all.deadLetters(template);
        factory.setCommonErrorHandler(
                new DefaultErrorHandler(new DeadLetterPublishingRecoverer(template), new FixedBackOff(500, 3)));
        return factory;
    }

    @Bean
    static ConcurrentKafkaListenerContainerFactory<Object, Object> pausesAtOnce(
            KeptRecordListeners.Factories all, KafkaTemplate<?, ?> template) {
        var factory = all.deadLetters(template);
        factory.getContainerProperties().setPauseImmediate(true);
        return factory;
    }

    @Bean
    static ConcurrentKafkaListenerContainerFactory<Object, Object> deadBytes(
            KeptRecordListeners.Factories all, ProducerFactory<Object, Object> producers) {
        return all.deadLetters(new KafkaTemplate<>(producers, Map.of("value.serializer", ByteArraySerializer.class)));
    }

    @KafkaListener(id = "waits", topics = "waits", containerFactory = "deadLetters")
    @KafkaListener(id = "waits-restarted", topics = "waits-restarted", containerFactory = "deadLetters")
    @KafkaListener(id = "waits-unsought", topics = "waits-unsought", containerFactory = "deadLettersWithoutSeeks")
    @KafkaListener(id = "cannot-wait", topics = "cannot-wait", containerFactory = "pausesAtOnce")
    @IdempotentTransition(machine = "order", id = KEY, to = VALUE)
    void one(String body, @Header(KafkaHeaders.RECEIVED_TOPIC) String topic) {
        effects.work(topic, body);
    }

    @KafkaListener(id = "waits-by-hand", topics = "waits-by-hand", containerFactory = "deadLettersByHand")
    @IdempotentTransition(machine = "order", id = KEY, to = VALUE, onSkip = "true")
    boolean byHand(String body, Acknowledgment acknowledgment) {
        effects.work("waits-by-hand", body);
        acknowledgment.acknowledge();
        return true;
    }

    @KafkaListener(id = "waits-batch", topics = "waits-batch", containerFactory = "deadLetters", batch = "true")
    @IdempotentTransition(machine = "order", id = "#bodies[0].split(':')[0]", to = "#bodies[0].split(':')[1]")
    void many(List<String> bodies) {
        effects.work("waits-batch", bodies.get(0));
    }

    @KafkaListener(
            id = "waits-held",
            topics = "waits-held",
            containerFactory = "deadLettersAfterPauses",
            batch = "true")
    @IdempotentTransition(machine = "order", id = "#bodies[0].split(':')[0]", to = "#bodies[0].split(':')[1]")
    void manyWithRetries(List<String> bodies) {
        effects.work("waits-held", bodies.get(0));
    }

    /** Finds its event early only after it has overwritten the deserializer's array. */
    @KafkaListener(
            id = "waits-changed",
            topics = "waits-changed",
            containerFactory = "deadBytes",
            properties = KafkaFixture.AS_BYTES)
    @Idempotent(name = "waits-changed", key = "new String(#body)")
    void changing(byte[] body) {
        String text = KafkaFixture.readAndOverwrite(body);
        effects.add("waits-changed", text);
        idempotency.transition(TransitionRequest.of(machine, text, "shipped"), () -> effects.add("shipped", text));
    }
}
