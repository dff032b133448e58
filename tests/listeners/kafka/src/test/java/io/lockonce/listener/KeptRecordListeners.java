package io.lockonce.listener;

import static io.lockonce.listener.KafkaFixture.AS_BYTES;

import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.listener.App.Effects;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.spring.DistributedLock;
import java.lang.reflect.Type;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultAfterRollbackProcessor;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.KafkaListenerErrorHandler;
import org.springframework.kafka.listener.ManualAckListenerErrorHandler;
import org.springframework.kafka.listener.adapter.DefaultBatchToRecordAdapter;
import org.springframework.kafka.listener.adapter.RecordFilterStrategy;
import org.springframework.kafka.retrytopic.RetryTopicConfiguration;
import org.springframework.kafka.retrytopic.RetryTopicConfigurationBuilder;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.kafka.support.converter.BatchMessagingMessageConverter;
import org.springframework.kafka.support.converter.ConversionException;
import org.springframework.kafka.support.converter.MessagingMessageConverter;
import org.springframework.kafka.transaction.KafkaTransactionManager;
import org.springframework.messaging.Message;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.scheduling.annotation.Async;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.util.backoff.FixedBackOff;

/** The listeners that {@link KeptRecordsTest} sends to. A container has no dead letters unless its factory says so. */
final class KeptRecordListeners {
    private static final String DEAD_IN_TRANSACTIONS = "deadLettersInTransactions";

    private KeptRecordListeners() {}

    static class Factories {
        final AtomicInteger swallowed = new AtomicInteger();

        @Autowired
        ConsumerFactory<Object, Object> consumers;

        @Bean
        KafkaListenerErrorHandler swallows() {
            return (ManualAckListenerErrorHandler) (message, exception, consumer, acknowledgment) -> {
                swallowed.incrementAndGet();
                if (acknowledgment != null) {
                    acknowledgment.acknowledge();
                }
                return null;
            };
        }

        @Bean
        RecordFilterStrategy<Object, Object> skips() {
            return record -> record.value().equals("skip");
        }

        @Bean
        RecordFilterStrategy<Object, Object> reverses() {
            return new RecordFilterStrategy<>() {
                @Override
                public boolean filter(ConsumerRecord<Object, Object> record) {
                    return false;
                }

                @Override
                public List<ConsumerRecord<Object, Object>> filterBatch(List<ConsumerRecord<Object, Object>> records) {
                    List<ConsumerRecord<Object, Object>> copy = new ArrayList<>(records);
                    Collections.reverse(copy);
                    return copy;
                }
            };
        }

        @Bean
        ConcurrentKafkaListenerContainerFactory<Object, Object> deadLetters(KafkaTemplate<?, ?> template) {
            var factory = factory();
            factory.setCommonErrorHandler(
                    new DefaultErrorHandler(new DeadLetterPublishingRecoverer(template), new FixedBackOff(0, 0)));
            return factory;
        }

        @Bean
        ConcurrentKafkaListenerContainerFactory<Object, Object> byHand() {
            var factory = factory();
            factory.getContainerProperties().setAckMode(AckMode.MANUAL_IMMEDIATE);
            return factory;
        }

        @Bean
        ConcurrentKafkaListenerContainerFactory<Object, Object> recordByRecord() {
            var factory = factory();
            factory.setBatchListener(true);
            factory.setBatchToRecordAdapter(new DefaultBatchToRecordAdapter<>());
            return factory;
        }

        @Bean
        ConcurrentKafkaListenerContainerFactory<Object, Object> recordByRecordByHand() {
            var factory = recordByRecord();
            factory.getContainerProperties().setAckMode(AckMode.MANUAL_IMMEDIATE);
            return factory;
        }

        @Bean
        ConcurrentKafkaListenerContainerFactory<Object, Object> inTransactions(
                ProducerFactory<Object, Object> producers) {
            var transactional = new DefaultKafkaProducerFactory<>(producers.getConfigurationProperties());
            transactional.setTransactionIdPrefix("kept-");
            var factory = factory();
            factory.getContainerProperties()
                    .setKafkaAwareTransactionManager(new KafkaTransactionManager<>(transactional));
            factory.getContainerProperties().setDeliveryAttemptHeader(true);
            return factory;
        }

        @Bean
        ConcurrentKafkaListenerContainerFactory<Object, Object> deadLettersInTransactions(
                ProducerFactory<Object, Object> producers) {
            var transactional = new DefaultKafkaProducerFactory<>(producers.getConfigurationProperties());
            transactional.setTransactionIdPrefix("dead-");
            var template = new KafkaTemplate<>(transactional);
            var factory = factory();
            factory.getContainerProperties()
                    .setKafkaAwareTransactionManager(new KafkaTransactionManager<>(transactional));
            factory.getContainerProperties().setBatchRecoverAfterRollback(true);
            factory.setAfterRollbackProcessor(new DefaultAfterRollbackProcessor<>(
                    new DeadLetterPublishingRecoverer(template), new FixedBackOff(0, 0), template, true));
            return factory;
        }

        @Bean
        ConcurrentKafkaListenerContainerFactory<Object, Object> withoutSeeks() {
            var handler = new DefaultErrorHandler();
            handler.setSeekAfterError(false);
            var factory = factory();
            factory.setCommonErrorHandler(handler);
            return factory;
        }

        @Bean
        ConcurrentKafkaListenerContainerFactory<Object, Object> outOfOrder() {
            var factory = withoutSeeks();
            factory.getContainerProperties().setAckMode(AckMode.MANUAL);
            factory.getContainerProperties().setAsyncAcks(true);
            return factory;
        }

        @Bean
        ConcurrentKafkaListenerContainerFactory<Object, Object> convertingByHand(KafkaTemplate<?, ?> template) {
            var factory = converting(template);
            factory.getContainerProperties().setAckMode(AckMode.MANUAL);
            return factory;
        }

        @Bean
        ConcurrentKafkaListenerContainerFactory<Object, Object> converting(KafkaTemplate<?, ?> template) {
            var factory = deadLetters(template);
            factory.setBatchMessageConverter(new BatchMessagingMessageConverter(new MessagingMessageConverter() {
                @Override
                protected Object extractAndConvertValue(ConsumerRecord<?, ?> record, Type type) {
                    if (record.value().equals("bad")) {
                        throw new ConversionException("it is not readable", record, null);
                    }
                    return record.value();
                }
            }));
            return factory;
        }

        @Bean
        RetryTopicConfiguration noDeadLetters(KafkaTemplate<?, ?> template) {
            return RetryTopicConfigurationBuilder.newInstance()
                    .includeTopic("no-dlt")
                    .maxAttempts(3)
                    .fixedBackOff(100)
                    .useSingleTopicForSameIntervals()
                    .doNotConfigureDlt()
                    .create(template);
        }

        private ConcurrentKafkaListenerContainerFactory<Object, Object> factory() {
            var factory = new ConcurrentKafkaListenerContainerFactory<Object, Object>();
            factory.setConsumerFactory(consumers);
            factory.getContainerProperties().setPollTimeout(200);
            return factory;
        }
    }

    abstract static class Listener {
        @Autowired
        Effects effects;
    }

    static class Idempotents extends Listener {
        @KafkaListener(id = "failed", topics = "failed")
        @KafkaListener(id = "conflict", topics = "conflict")
        @KafkaListener(id = "swallowed", topics = "swallowed", errorHandler = "swallows")
        @KafkaListener(id = "transaction", topics = "transaction", containerFactory = "inTransactions")
        @KafkaListener(id = "cured", topics = "cured", containerFactory = DEAD_IN_TRANSACTIONS)
        @KafkaListener(id = "replaced", topics = "replaced", autoStartup = "false")
        @KafkaListener(id = "impatient", topics = "impatient", properties = "max.poll.interval.ms=1500")
        @Idempotent(name = "record", key = "#record.key()")
        @Transactional
        void one(ConsumerRecord<String, String> record) {
            effects.work(record.topic(), record.value());
        }

        @KafkaListener(groupId = "no-dlt", topics = "no-dlt")
        @Idempotent(name = "no-dlt", key = "#value")
        void withRetryTopics(String value) {
            effects.work("no-dlt", value);
        }

        @KafkaListener(id = "returned", topics = "returned")
        @Idempotent(name = "returned", key = "#value", failureWhen = "!#result")
        boolean returnsAFailure(String value) {
            return effects.add("returned", value) > 3;
        }

        @KafkaListener(id = "by-hand", topics = "by-hand", containerFactory = "byHand", errorHandler = "swallows")
        @Idempotent(name = "by-hand", key = "#value")
        void byHand(String value, Acknowledgment acknowledgment) {
            effects.work("by-hand", value);
            acknowledgment.acknowledge();
        }

        @KafkaListener(id = "adapted", topics = "adapted", containerFactory = "recordByRecord")
        @Idempotent(name = "adapted", key = "#value")
        void adapted(String value) {
            effects.work("adapted", value);
        }

        @KafkaListener(
                id = "filtered",
                topics = "filtered",
                batch = "true",
                containerFactory = "deadLetters",
                filter = "skips",
                errorHandler = "swallows")
        @Idempotent(name = "filtered", key = "#values[0]")
        void filtered(List<String> values) {
            effects.work("filtered", values.get(0));
        }

        @KafkaListener(
                id = "reversed",
                topics = "reversed",
                batch = "true",
                containerFactory = "deadLetters",
                filter = "reverses")
        @Idempotent(name = "reversed", key = "#values[0]")
        void reversed(List<String> values) {
            effects.work("reversed", values.get(0));
        }
    }

    /** Each overwrites the deserializer's own array. */
    static class Changing extends Listener {
        @KafkaListener(id = "changed", topics = "changed", containerFactory = "withoutSeeks", properties = AS_BYTES)
        @Idempotent(name = "changed", key = "new String(#value)")
        void one(byte[] value) {
            effects.work("changed", KafkaFixture.readAndOverwrite(value));
        }

        @KafkaListener(
                id = "changed-batch",
                topics = "changed-batch",
                containerFactory = "withoutSeeks",
                properties = AS_BYTES,
                batch = "true")
        @Idempotent(name = "changed-batch", key = "new String(#values[0])")
        void many(List<byte[]> values) {
            effects.work("changed-batch", KafkaFixture.readAndOverwrite(values.get(0)));
        }

        @KafkaListener(
                id = "changed-async",
                topics = "changed-async",
                containerFactory = "outOfOrder",
                properties = AS_BYTES)
        @Idempotent(name = "changed-async", key = "new String(#value)")
        void byHand(byte[] value, Acknowledgment acknowledgment) {
            effects.work("changed-async", KafkaFixture.readAndOverwrite(value));
            acknowledgment.acknowledge();
        }
    }

    /** Each takes numbers. The deserializer takes any four bytes for one. */
    static class Unreadable extends Listener {
        @KafkaListener(id = "unconverted", topics = "unreadable")
        @KafkaListener(id = "unconverted-swallowed", topics = "unreadable", errorHandler = "swallows")
        @KafkaListener(id = "unconverted-adapted", topics = "unreadable", containerFactory = "recordByRecord")
        @KafkaListener(
                id = "undeserialized",
                topics = "unreadable",
                properties = {
                    "value.deserializer=org.springframework.kafka.support.serializer.ErrorHandlingDeserializer",
                    "spring.deserializer.value.delegate.class=org.apache.kafka.common.serialization.IntegerDeserializer"
                })
        @Idempotent(name = "unreadable", key = "#value")
        void annotated(Integer value, @Header(KafkaHeaders.GROUP_ID) String group) {
            effects.work(group, "number");
        }

        @KafkaListener(id = "unconverted-plain", topics = "unreadable")
        void plain(Integer value) {}

        @KafkaListener(id = "messages", topics = "messages", containerFactory = "converting", batch = "true")
        @Idempotent(name = "messages", key = "#messages[0].payload")
        void messages(List<Message<String>> messages) {
            effects.work("messages", messages.get(0).getPayload());
        }

        @KafkaListener(
                id = "messages-acked",
                topics = "messages-acked",
                containerFactory = "convertingByHand",
                batch = "true")
        @Idempotent(name = "messages-acked", key = "#messages[0].payload")
        void byHand(List<Message<String>> messages, Acknowledgment acknowledgment) {
            effects.work("messages-acked", messages.get(0).getPayload());
            acknowledgment.acknowledge();
        }
    }

    /** Starts its containers in the middle of start-up, and lets them work before start-up goes on. */
    static class StartedEarly extends Listener implements SmartLifecycle {
        static final List<String> GROUPS = List.of("early", "early-plain");

        @Autowired
        KafkaListenerEndpointRegistry registry;

        @KafkaListener(id = "early", topics = "early", concurrency = "2")
        @Idempotent(name = "early", key = "#value")
        void annotated(String value) {
            effects.work("early", value);
        }

        @KafkaListener(id = "early-plain", topics = "early")
        void plain(String value) {
            effects.work("early-plain", value);
        }

        @Override
        public void start() {
            for (String group : GROUPS) {
                effects.script(group, "a", tries -> {
                    if (tries <= 2) {
                        // Spring Kafka drops a record at once for this cause.
                        throw new IdempotencyStoreException("it is down", new ClassCastException());
                    }
                });
                registry.getListenerContainer(group).start();
            }
            App.eventually().until(() -> GROUPS.stream().allMatch(group -> effects.tries(group, "b") > 0));
        }

        @Override
        public void stop() {}

        @Override
        public boolean isRunning() {
            return false;
        }

        @Override
        public int getPhase() {
            return -1;
        }
    }

    static class BatchInATransaction {
        @KafkaListener(topics = "refused", groupId = "refused", containerFactory = DEAD_IN_TRANSACTIONS, batch = "true")
        @Idempotent(name = "refused", key = "#values[0]")
        void on(List<String> values) {}
    }

    static class Service extends Listener {
        @Idempotent(name = "service", key = "#key")
        void book(String key, String value) {
            effects.work("service", value);
        }
    }

    /** No annotation, and so only what the service throws is Lockonce's business. */
    static class Plain extends Listener {
        @Autowired
        Service service;

        @KafkaListener(id = "service", topics = "service")
        void callsAService(ConsumerRecord<String, String> record) {
            effects.add("service-tries", record.value());
            service.book(record.key(), record.value());
        }

        @KafkaListener(id = "plain", topics = "plain")
        void plain(String value) {
            effects.work("plain", value);
        }

        @KafkaListener(id = "attempts", topics = "attempts", containerFactory = "inTransactions")
        void countsAttempts(ConsumerRecord<String, String> record) {
            byte[] header =
                    record.headers().lastHeader(KafkaHeaders.DELIVERY_ATTEMPT).value();
            effects.work("attempts", "attempt " + ByteBuffer.wrap(header).getInt());
        }
    }

    static class Late extends Listener {
        @KafkaListener(id = "late", topics = "late")
        @Idempotent(name = "late", key = "#value")
        void on(String value) {
            effects.work("late", value);
        }
    }

    static class Locked extends Listener {
        @KafkaListener(id = "locked", topics = "locked")
        @KafkaListener(id = "locked-swallowed", topics = "locked-swallowed", errorHandler = "swallows")
        @DistributedLock(name = "account", key = "#record.value()")
        void one(ConsumerRecord<String, String> record) {
            effects.work(record.topic(), record.value());
        }

        @KafkaListener(id = "first", topics = "first", batch = "true")
        @DistributedLock(name = "account", key = "#accounts.iterator().next()")
        void lockedByItsFirst(List<String> accounts) {
            accounts.forEach(account ->
                    effects.work("first", account + LockHandle.current().keys()));
        }

        @KafkaListener(id = "whole", topics = "whole", batch = "true", containerFactory = "byHand", filter = "skips")
        @DistributedLock(name = "account", key = "#accounts")
        @Transactional
        void lockedAsAWhole(List<String> accounts, Acknowledgment acknowledgment) {
            acknowledgment.acknowledge();
            effects.work("whole", String.join("", accounts));
        }
    }

    static class InATransaction {
        @KafkaListener(id = "sends", topics = "sends", containerFactory = "inTransactions")
        @Idempotent(name = "sends", key = "#value")
        void on(String value) {}
    }

    static class TransitionWithoutDeadLetters {
        @KafkaListener(groupId = "refused", topics = "no-dlt")
        @IdempotentTransition(machine = "order", id = "#id", to = "paid")
        void on(String id) {}
    }

    static class Unsplittable {
        @KafkaListener(topics = "refused", groupId = "refused", batch = "true")
        @DistributedLock(key = "#records.iterator().next().key()")
        void on(ConsumerRecords<String, String> records) {}
    }

    static class ReturnsAFuture {
        @KafkaListener(topics = "refused", groupId = "refused")
        @DistributedLock(key = "#value")
        CompletableFuture<Void> on(String value) {
            return new CompletableFuture<>();
        }
    }

    static class RunsElsewhere {
        @KafkaListener(topics = "refused", groupId = "refused")
        @DistributedLock(key = "#value")
        @Async
        void on(String value) {}
    }
}
