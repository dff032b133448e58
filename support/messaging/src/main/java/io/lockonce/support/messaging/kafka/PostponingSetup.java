package io.lockonce.support.messaging.kafka;

import java.util.concurrent.locks.ReentrantLock;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.ConsumerPostProcessor;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.MessageListenerContainer;

/**
 * Makes each consumer of one container a {@link PostponingConsumer}. Other containers share the consumer factory, so
 * this container's consumers are known by the lock that it holds while it starts.
 */
public final class PostponingSetup implements ConsumerPostProcessor<Object, Object> {

    private final KafkaContainer container;
    private final ReentrantLock starting;
    private final int attempts;

    private PostponingSetup(KafkaContainer container, int attempts) {
        this.container = container;
        starting = container.lifecycleLock();
        this.attempts = attempts;
    }

    /** Prepares a container that another framework has made. Returns what stands in the way, or null. */
    public static @Nullable String install(Object container, BeanFactory beans, int attempts) {
        return install(new KafkaContainer((MessageListenerContainer) container, beans), attempts);
    }

    @SuppressWarnings("unchecked") // The proxy never looks into a record.
    static @Nullable String install(KafkaContainer into, int attempts) {
        PostponingSetup setup = new PostponingSetup(into, attempts);
        ConsumerFactory<Object, Object> factory = (ConsumerFactory<Object, Object>) into.consumerFactory();
        String obstacle = setup.obstacle();
        if (obstacle != null || setup.isInstalledIn(factory)) {
            return obstacle;
        }
        factory.addPostProcessor(setup);
        return setup.isInstalledIn(factory) ? null : "a consumer factory that takes no post-processor";
    }

    private boolean isInstalledIn(ConsumerFactory<?, ?> factory) {
        return factory.getPostProcessors().stream()
                .anyMatch(each -> each instanceof PostponingSetup other && other.starting.equals(starting));
    }

    /** With each of these, an offset could pass a postponed record without the proxy seeing it. */
    private @Nullable String obstacle() {
        ContainerProperties properties = container.container().getContainerProperties();
        if (container.isTransactional()) {
            return "a container with transactions";
        }
        if (properties.isAsyncAcks()) {
            return "asyncAcks";
        }
        if (properties.isPauseImmediate()) {
            // If it is resumed at once, the container polls while it still holds records, and they would count as over.
            return "pauseImmediate";
        }
        if (properties.getTopicPartitions() != null) {
            return "fixed partitions";
        }
        if (properties.getConsumerRebalanceListener() instanceof ConsumerAwareRebalanceListener) {
            return "a rebalance listener that can seek";
        }
        return container
                        .consumerSetting(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG)
                        .filter(Boolean::parseBoolean)
                        .isPresent()
                ? ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG
                : null;
    }

    @Override
    public Consumer<Object, Object> apply(Consumer<Object, Object> consumer) {
        // The application may have changed the container since.
        if (!starting.isHeldByCurrentThread() || obstacle() != null) {
            return consumer;
        }
        int maxPollRecords = container
                .consumerSetting(ConsumerConfig.MAX_POLL_RECORDS_CONFIG)
                .map(Integer::valueOf)
                .orElse(ConsumerConfig.DEFAULT_MAX_POLL_RECORDS);
        return PostponingConsumer.around(consumer, attempts, maxPollRecords);
    }
}
