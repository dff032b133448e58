package io.lockonce.listener;

import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentSubmit;
import io.lockonce.idempotent.IdempotentToken;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.idempotent.IdempotentVersion;
import io.lockonce.idempotent.StateMachine;
import io.lockonce.idempotent.TransitionRequest;
import io.lockonce.listener.App.Effects;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaHandler;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.kafka.listener.CommonContainerStoppingErrorHandler;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.kafka.transaction.KafkaTransactionManager;
import org.springframework.messaging.Message;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.messaging.handler.annotation.Headers;
import org.springframework.util.Assert;
import org.springframework.util.backoff.FixedBackOff;

/** The listeners that {@link KafkaTest} sends to. Each has a topic and a group of its own name. */
final class KafkaListeners {
    private KafkaListeners() {}

    abstract static class Listener {
        @Autowired
        Effects effects;
    }

    static class Keys extends Listener {
        @KafkaListener(topics = "shared", groupId = "billing")
        @KafkaListener(topics = "shared", groupId = "mailing")
        @Idempotent(name = "shared", key = "#value")
        void byPayload(String value, @Header("kafka_groupId") String group, @Header("kafka_offset") long offset) {
            effects.add(group, value);
        }

        @KafkaListener(id = "header", topics = "header")
        @Idempotent(name = "header", key = "#id")
        void byHeader(Message<String> message, @Header("kafka_receivedMessageKey") String id) {
            effects.add("header", message.getPayload());
        }

        @KafkaListener(id = "submit", topics = "submit")
        @IdempotentSubmit(name = "submit", anonymous = true, window = "1h")
        void byContent(ConsumerRecord<String, String> record) {
            effects.add("submit", record.value());
        }

        @KafkaListener(id = "token", topics = "token")
        @IdempotentToken(name = "token", token = "#record.key()", anonymous = true)
        void byToken(ConsumerRecord<String, String> record) {
            effects.add("token", record.value());
        }

        @KafkaListener(id = "newer", topics = "newer")
        @IdempotentVersion(table = "orders", id = "#record.key()", newer = "#record.value()")
        void byVersion(ConsumerRecord<String, String> record) {
            effects.add("newer", record.value());
            effects.jdbc.update("MERGE INTO orders (id) VALUES (?)", record.key());
        }

        @Bean
        static ConcurrentKafkaListenerContainerFactory<Object, Object> byHand(
                ConsumerFactory<Object, Object> consumers) {
            ConcurrentKafkaListenerContainerFactory<Object, Object> factory =
                    new ConcurrentKafkaListenerContainerFactory<>();
            factory.setConsumerFactory(consumers);
            factory.getContainerProperties().setAckMode(AckMode.MANUAL_IMMEDIATE);
            factory.getContainerProperties().setPollTimeout(200);
            // Only what the listener acknowledges is committed.
            factory.setCommonErrorHandler(new CommonContainerStoppingErrorHandler());
            return factory;
        }

        @KafkaListener(id = "manual", topics = "manual", containerFactory = "byHand")
        @Idempotent(name = "manual", key = "#value")
        void manually(String value, Acknowledgment acknowledgment) {
            if (effects.add("manual", value) == 1 && value.equals("later")) {
                acknowledgment.nack(Duration.ZERO);
                return;
            }
            acknowledgment.acknowledge();
            Assert.state(!value.equals("crash"), "it fails after acknowledging");
        }

        @KafkaListener(id = "manual-batch", topics = "manual-batch", containerFactory = "byHand", batch = "true")
        @Idempotent(name = "manual-batch", key = "#records[0].value()")
        void manuallyInABatch(List<ConsumerRecord<String, String>> records, Acknowledgment acknowledgment) {
            String value = records.get(0).value();
            if (effects.add("manual-batch", value) == 1 && value.equals("later")) {
                acknowledgment.nack(0, Duration.ZERO);
            } else {
                acknowledgment.acknowledge();
            }
        }
    }

    static class Poisoned extends Listener {
        @KafkaListener(id = "record", topics = "record")
        @Idempotent(name = "record", key = "#record.key()")
        void byRecord(ConsumerRecord<String, String> record) {
            effects.add("record", record.value());
            Assert.state(!record.value().equals("poison"), "it never works");
        }

        @KafkaListener(id = "batch", topics = "batch", batch = "true")
        @Idempotent(name = "batch", key = "#keys[0]")
        void inABatch(List<String> values, @Header("kafka_receivedMessageKey") List<String> keys) {
            for (String value : values) {
                int tries = effects.add("batch", value);
                Assert.state(!value.equals("poison") && !(value.equals("flaky") && tries == 1), "it failed");
            }
        }
    }

    @KafkaListener(id = "handlers", topics = "handlers", groupId = "handlers")
    static class Handlers extends Listener {
        @KafkaHandler
        @Idempotent(name = "handlers", key = "#value")
        void on(String value, @Header("kafka_offset") long offset) {
            effects.add("handlers", value);
        }
    }

    static class Retried extends Listener {
        @RetryableTopic(attempts = "4")
        @KafkaListener(topics = "events", groupId = "events")
        @IdempotentTransition(machine = "order", id = "#record.key()", to = "#record.value()")
        void on(ConsumerRecord<String, String> record) {
            effects.add("events", record.key() + " " + record.value());
        }

        @RetryableTopic(attempts = "4")
        @KafkaListener(topics = "retried", groupId = "retried")
        @Idempotent(name = "retried", key = "#value")
        void failsOnce(String value) {
            Assert.state(effects.add("retried", value) > 1, "the first try fails");
        }
    }

    /** Listeners without an annotation, which call the template. */
    static class Callers extends Listener {
        @Autowired
        IdempotencyTemplate idempotency;

        @Autowired
        StateMachine<String> machine;

        @KafkaListener(id = "below", topics = "below")
        void below(String id) {
            effects.add("below-tries", id);
            idempotency.transition(TransitionRequest.of(machine, id, "shipped"), () -> effects.add("below", id));
        }

        @KafkaListener(id = "mixed", topics = "mixed", batch = "true")
        void anOutageThatBeginsAsAnotherError(List<String> values) {
            int tries = effects.add("mixed", values.get(0));
            Assert.state(tries > 8, "the connection broke");
            if (tries < 13) {
                throw new IdempotencyStoreException("it is down", null);
            }
        }
    }

    static class AcknowledgesByHeader {
        @KafkaListener(id = "by-header", topics = "by-header")
        @Idempotent(name = "by-header", key = "#message.payload")
        void on(Message<String> message) {}
    }

    static class Transitions {
        @KafkaListener(id = "transitions", topics = "transitions")
        @IdempotentTransition(machine = "order", id = "#id", to = "shipped")
        void on(String id) {}
    }

    static class DeadLetters {
        @Bean
        DefaultErrorHandler deadLetters(KafkaTemplate<?, ?> template) {
            return new DefaultErrorHandler(new DeadLetterPublishingRecoverer(template));
        }
    }

    static class OnlyLogs {
        @Bean
        DefaultErrorHandler onlyLogs() {
            return new DefaultErrorHandler(new FixedBackOff(100, 3));
        }
    }

    static class WholeBatchHeaders {
        @KafkaListener(id = "whole", topics = "whole", batch = "true")
        @Idempotent(name = "whole", key = "#values[0]")
        void on(List<String> values, @Headers Map<String, Object> headers) {}
    }

    /** One of each kind of container, with no error handling of its own. */
    static class Defaults extends Listener {
        @Bean
        static ConcurrentKafkaListenerContainerFactory<Object, Object> inTransactions(
                ConsumerFactory<Object, Object> consumers, ProducerFactory<Object, Object> producers) {
            DefaultKafkaProducerFactory<Object, Object> transactional =
                    new DefaultKafkaProducerFactory<>(producers.getConfigurationProperties());
            transactional.setTransactionIdPrefix("outage-");
            ConcurrentKafkaListenerContainerFactory<Object, Object> factory =
                    new ConcurrentKafkaListenerContainerFactory<>();
            factory.setConsumerFactory(consumers);
            factory.getContainerProperties()
                    .setKafkaAwareTransactionManager(new KafkaTransactionManager<>(transactional));
            return factory;
        }

        @KafkaListener(id = "outage-record", topics = "outage")
        @KafkaListener(id = "outage-transaction", topics = "outage", containerFactory = "inTransactions")
        @Idempotent(name = "outage", key = "#value", waitTime = "0s")
        void one(String value, @Header("kafka_groupId") String group) {
            effects.add(group, value);
        }

        @RetryableTopic(attempts = "2")
        @KafkaListener(topics = "outage", groupId = "outage-retried")
        @Idempotent(name = "outage", key = "#value")
        void withRetryTopics(String value) {
            effects.add("outage-retried", value);
        }

        @KafkaListener(id = "outage-batch", topics = "outage", batch = "true")
        @Idempotent(name = "outage", key = "#values[0]", waitTime = "0s")
        void many(List<String> values) {
            effects.add("outage-batch", values.get(0));
        }
    }

    /** Stalls on one record for longer than its group waits, so that the partition goes to another member. */
    static class Stalling extends Listener {
        static final CompletableFuture<Void> STALLED = new CompletableFuture<>();
        static final CompletableFuture<Void> GO_ON = new CompletableFuture<>();

        @KafkaListener(id = "rebalance", topics = "rebalance", properties = "max.poll.interval.ms=3000")
        @Idempotent(name = "rebalance", key = "#value", waitTime = "0s")
        void on(String value) {
            effects.add("rebalance", value);
            if (value.equals("stall") && STALLED.complete(null)) {
                GO_ON.join();
            }
        }
    }
}
