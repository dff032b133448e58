package io.lockonce.listener;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.context.annotation.Bean;
import org.springframework.context.event.EventListener;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ContainerCustomizer;
import org.springframework.kafka.event.ConsumerStartingEvent;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.messaging.handler.annotation.Payload;
import org.springframework.util.Assert;
import org.springframework.util.backoff.FixedBackOff;

/** An application that shows no use of Lockonce until a record asks for it. It notes all that happens to a record. */
class Unaware extends KeptRecordListeners.Listener {
    final List<String> handled = new CopyOnWriteArrayList<>();
    final List<Long> commits = new CopyOnWriteArrayList<>();
    final AtomicInteger starts = new AtomicInteger();

    @Autowired
    BeanFactory beans;

    /** With this bean, the application does use Lockonce. */
    record WithATemplate(LockTemplate locks) {}

    /** A state machine would count as a use. */
    @Bean
    static BeanFactoryPostProcessor withoutTheMachine() {
        return beans -> ((BeanDefinitionRegistry) beans).removeBeanDefinition("orderMachine");
    }

    @Bean
    DefaultErrorHandler errors() {
        var handler = new DefaultErrorHandler(
                (record, failure) -> handled.add("dropped " + record.value()), new FixedBackOff(0, 1));
        handler.setRetryListeners((record, failure, attempt) -> handled.add(record.value() + " " + attempt + " "
                + failure.getClass() + " " + failure.getCause().getClass()));
        return handler;
    }

    @Bean
    ContainerCustomizer<Object, Object, ConcurrentMessageListenerContainer<Object, Object>> watched() {
        return container -> {
            // Earlier than Lockonce would prepare it by default.
            container.setPhase(-5);
            ContainerProperties properties = container.getContainerProperties();
            properties.setDeliveryAttemptHeader(true);
            properties.setAckMode(AckMode.RECORD);
            properties.setSyncCommits(false);
            properties.setCommitCallback((offsets, failure) -> noteCommit(offsets));
        };
    }

    private void noteCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {
        OffsetAndMetadata own = offsets.get(new TopicPartition("unaware", 0));
        if (own != null) {
            commits.add(own.offset());
        }
    }

    @EventListener(ConsumerStartingEvent.class)
    void starting() {
        starts.incrementAndGet();
    }

    @KafkaListener(id = "unaware", topics = "unaware", groupId = "${group}")
    void on(@Payload Integer value, ConsumerRecord<?, ?> record) {
        handled.add("delivered " + record.offset());
        record.headers().forEach(header -> handled.add(header.key() + Arrays.toString(header.value())));
        Assert.state(value != 1, "it never works");
    }

    @KafkaListener(topics = "looks-up", groupId = "${group}-looks-up")
    void looksUpATemplate(String account) {
        effects.add("looks-up-tries", account);
        try (LockHandle lock = beans.getBean(LockTemplate.class).acquire(LockRequest.of(account))) {
            effects.add("looks-up", account);
        }
    }
}
