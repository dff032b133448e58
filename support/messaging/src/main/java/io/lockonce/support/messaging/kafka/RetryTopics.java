package io.lockonce.support.messaging.kafka;

import java.math.BigInteger;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.retrytopic.DestinationTopicResolver;
import org.springframework.kafka.retrytopic.RetryTopicHeaders;
import org.springframework.kafka.support.TopicPartitionOffset;

/** A chain of retry topics that ends in no dead-letter topic, so that Spring Kafka drops a record after the last. */
record RetryTopics(DestinationTopicResolver resolver, String listenerId) {

    /** Returns the container's retry topics, if it has them and they end in nothing. */
    static Optional<RetryTopics> withoutDeadLetters(KafkaContainer of) {
        MessageListenerContainer container = of.container();
        String id = Objects.requireNonNullElseGet(
                container.getMainListenerId(), () -> String.valueOf(container.getListenerId()));
        String[] names = container.getContainerProperties().getTopics();
        TopicPartitionOffset[] partitions = container.getContainerProperties().getTopicPartitions();
        Optional<String> topic = Stream.concat(
                        Stream.ofNullable(names).flatMap(Stream::of),
                        Stream.ofNullable(partitions).flatMap(Stream::of).map(TopicPartitionOffset::getTopic))
                .findFirst();
        return of.beans().getBeanProvider(DestinationTopicResolver.class).stream()
                .map(resolver -> new RetryTopics(resolver, id))
                .filter(chain -> topic.filter(chain::endsInNothing).isPresent())
                .findFirst();
    }

    /** Tells whether this failure is the record's last. */
    boolean wouldDrop(ConsumerRecord<?, ?> record, Exception failure) {
        int attempt = (int) number(record, RetryTopicHeaders.DEFAULT_HEADER_ATTEMPTS, 1);
        long firstSent = number(record, RetryTopicHeaders.DEFAULT_HEADER_ORIGINAL_TIMESTAMP, record.timestamp());
        return resolver.resolveDestinationTopic(listenerId, record.topic(), attempt, failure, firstSent)
                .isNoOpsTopic();
    }

    private boolean endsInNothing(String topic) {
        try {
            // A dead-letter topic is itself followed by nothing.
            return !resolver.getDestinationTopicByName(listenerId, topic).isDltTopic()
                    && resolver.getDltFor(listenerId, topic, new IllegalStateException()) == null;
        } catch (IllegalArgumentException noRetryTopics) {
            return false;
        }
    }

    private static long number(ConsumerRecord<?, ?> record, String name, long otherwise) {
        Header header = record.headers().lastHeader(name);
        return header == null ? otherwise : new BigInteger(1, header.value()).longValue();
    }
}
