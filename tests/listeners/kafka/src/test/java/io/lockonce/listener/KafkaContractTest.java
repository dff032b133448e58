package io.lockonce.listener;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.idempotent.OnDuplicate;
import io.lockonce.listener.App.Effects;
import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.test.server.KafkaServer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.retrytopic.RetryTopicConfiguration;
import org.springframework.kafka.retrytopic.RetryTopicConfigurationBuilder;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.util.backoff.FixedBackOff;

class KafkaContractTest extends ListenerContract {
    private static final String REJECTING = "rejecting";

    @TempDir
    static Path directory;

    private KafkaFixture fixture;
    private KafkaServer kafka;

    static class Listeners {
        static final Map<String, List<String>> DEAD = Map.of(
                REJECTING,
                new CopyOnWriteArrayList<>(),
                IDEMPOTENT,
                new CopyOnWriteArrayList<>(),
                TRANSITION,
                new CopyOnWriteArrayList<>(),
                "changing",
                new CopyOnWriteArrayList<>(),
                LOCKED,
                new CopyOnWriteArrayList<>());

        @Autowired
        Effects effects;

        @Bean
        static DefaultErrorHandler deadLetters(KafkaTemplate<?, ?> template) {
            return new DefaultErrorHandler(
                    new DeadLetterPublishingRecoverer(template), new FixedBackOff(0, DELIVERIES - 1));
        }

        @Bean
        static RetryTopicConfiguration retryTopics(KafkaTemplate<?, ?> template) {
            return RetryTopicConfigurationBuilder.newInstance()
                    .includeTopic(TRANSITION)
                    .maxAttempts(DELIVERIES)
                    .fixedBackOff(500)
                    .useSingleTopicForSameIntervals()
                    .create(template);
        }

        @KafkaListener(topics = IDEMPOTENT, groupId = IDEMPOTENT)
        @Idempotent(name = IDEMPOTENT, key = KEY)
        @Transactional
        void idempotent(String body) {
            effects.work(IDEMPOTENT, body);
        }

        @KafkaListener(topics = TRANSITION, groupId = TRANSITION)
        @IdempotentTransition(machine = "order", id = KEY, to = VALUE)
        @Transactional
        void transition(String body) {
            effects.work(TRANSITION, body);
        }

        @KafkaListener(topics = LOCKED, groupId = LOCKED)
        @DistributedLock(name = LOCKED, key = KEY)
        @Transactional
        void locked(String body) {
            effects.work(LOCKED, body);
        }

        @KafkaListener(topics = "changing", groupId = "changing", properties = KafkaFixture.AS_BYTES)
        @Idempotent(name = "changing", key = "new String(#body)")
        @Transactional
        void changing(byte[] body) {
            effects.work("changing", KafkaFixture.readAndOverwrite(body));
        }

        @KafkaListener(topics = REJECTING, groupId = REJECTING)
        @Idempotent(name = REJECTING, key = KEY, onDuplicate = OnDuplicate.REJECT)
        @Transactional
        void rejecting(String body) {
            effects.work(REJECTING, body);
        }

        @KafkaListener(
                topics = {REJECTING + "-dlt", IDEMPOTENT + "-dlt", TRANSITION + "-dlt", LOCKED + "-dlt", "changing-dlt"
                },
                groupId = "dead")
        void dead(ConsumerRecord<String, String> record) {
            DEAD.get(record.topic().replace("-dlt", "")).add(record.value());
        }
    }

    @Override
    App start(String database, List<String> settings) {
        fixture = new KafkaFixture(directory);
        kafka = fixture.server;
        return fixture.start(database, settings, Listeners.class);
    }

    @Override
    void stop() {
        fixture.close();
    }

    @Override
    void send(String listener, String body) {
        fixture.send(listener, body);
    }

    @Override
    List<String> deadLetters(String listener) {
        return Listeners.DEAD.get(listener);
    }

    @Override
    boolean isSettled(String listener) {
        return kafka.isConsumed(listener, listener)
                && (!listener.equals(TRANSITION) || kafka.isConsumed(listener + "-retry", listener + "-retry"))
                && kafka.isConsumed(listener + "-dlt", "dead");
    }

    @Override
    void callIdempotentListener(String body) {
        app.context.getBean(Listeners.class).idempotent(body);
    }

    @Test
    void underRejectADuplicateWaitsForARunningCopyAndIsAcknowledgedAfterACompletedOne() throws Exception {
        String body = "order:paid";
        CompletableFuture<Void> waited = new CompletableFuture<>();
        app.effects.script(REJECTING, body, tries -> {
            if (tries == 1) {
                waited.join();
                throw new IllegalStateException("the first copy fails in the end");
            }
        });
        CompletableFuture<Void> first = CompletableFuture.runAsync(
                () -> app.context.getBean(Listeners.class).rejecting(body));
        try {
            App.eventually().until(() -> first.isDone() || app.effects.tries(REJECTING, body) == 1);
            send(REJECTING, body);
            send(REJECTING, body);
            assertWaits(List.of(REJECTING), body, 1);
        } finally {
            waited.complete(null);
        }

        assertTakesEffectOnce(REJECTING, body);
    }
}
