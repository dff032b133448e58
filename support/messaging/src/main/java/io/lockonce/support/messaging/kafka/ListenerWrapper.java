package io.lockonce.support.messaging.kafka;

import java.util.List;
import java.util.Objects;
import java.util.stream.StreamSupport;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.listener.AcknowledgingConsumerAwareMessageListener;
import org.springframework.kafka.listener.BatchAcknowledgingConsumerAwareMessageListener;
import org.springframework.kafka.listener.BatchMessageListener;
import org.springframework.kafka.listener.ConsumerSeekAware;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.kafka.listener.adapter.AbstractDelegatingMessageListenerAdapter;
import org.springframework.kafka.listener.adapter.AsyncRepliesAware;
import org.springframework.kafka.listener.adapter.FilteringBatchMessageListenerAdapter;
import org.springframework.kafka.listener.adapter.RecordFilterStrategy;
import org.springframework.kafka.support.Acknowledgment;

/** Runs Spring Kafka's adapter for an annotated method in a {@link ListenerCall}. */
abstract class ListenerWrapper<T> extends AbstractDelegatingMessageListenerAdapter<T> implements AsyncRepliesAware {

    private final KafkaContainer container;
    private final boolean distrustsHandler;

    private ListenerWrapper(T delegate, KafkaContainer container, boolean requireDeadLetters) {
        super(delegate);
        this.container = container;
        // The error handler comes before the adapter, which then sees no exception.
        distrustsHandler =
                requireDeadLetters && (container.hasListenerErrorHandler() || !container.adapterPublishesDeadLetters());
    }

    /** Wraps the container's listener, unless it takes single records and nothing can swallow its exceptions. */
    static void install(KafkaContainer into, boolean requireDeadLetters) {
        Object listener = into.container().getContainerProperties().getMessageListener();
        if (listener instanceof BatchMessageListener<?, ?> batch) {
            into.container().setupMessageListener(wrap(batch, into, requireDeadLetters));
        } else if (listener instanceof MessageListener<?, ?> single && into.hasListenerErrorHandler()) {
            into.container().setupMessageListener(new OfRecords<>(single, into, requireDeadLetters));
        }
    }

    /** Goes inside a filter, to see the very records that the method gets. */
    @SuppressWarnings("unchecked") // It is the filter's own strategy.
    private static <K, V> BatchMessageListener<K, V> wrap(
            BatchMessageListener<K, V> listener, KafkaContainer container, boolean requireDeadLetters) {
        if (listener instanceof FilteringBatchMessageListenerAdapter<K, V> filter) {
            return new FilteringBatchMessageListenerAdapter<>(
                    wrap(filter.getDelegate(), container, requireDeadLetters),
                    (RecordFilterStrategy<K, V>)
                            Objects.requireNonNull(KafkaContainer.field(filter, "recordFilterStrategy")),
                    Boolean.TRUE.equals(KafkaContainer.field(filter, "ackDiscarded")));
        }
        return new OfBatches<>(listener, container, requireDeadLetters);
    }

    final ListenerCall begin(List<? extends ConsumerRecord<?, ?>> records) {
        return new ListenerCall(container, distrustsHandler, records);
    }

    @Override
    public boolean isAsyncReplies() {
        return delegate instanceof AsyncRepliesAware aware && aware.isAsyncReplies();
    }

    @Override
    public void onFirstPoll() {
        if (delegate instanceof ConsumerSeekAware aware) {
            aware.onFirstPoll();
        }
    }

    @Override
    public void unregisterSeekCallback() {
        if (delegate instanceof ConsumerSeekAware aware) {
            aware.unregisterSeekCallback();
        }
    }

    private static final class OfRecords<K, V> extends ListenerWrapper<MessageListener<K, V>>
            implements AcknowledgingConsumerAwareMessageListener<K, V> {

        OfRecords(MessageListener<K, V> delegate, KafkaContainer container, boolean requireDeadLetters) {
            super(delegate, container, requireDeadLetters);
        }

        @Override
        public void onMessage(
                ConsumerRecord<K, V> record, @Nullable Acknowledgment real, @Nullable Consumer<?, ?> consumer) {
            begin(List.of(record)).run(real, acknowledgment -> delegate.onMessage(record, acknowledgment, consumer));
        }
    }

    private static final class OfBatches<K, V> extends ListenerWrapper<BatchMessageListener<K, V>>
            implements BatchAcknowledgingConsumerAwareMessageListener<K, V> {

        private final boolean recordByRecord;

        OfBatches(BatchMessageListener<K, V> delegate, KafkaContainer container, boolean requireDeadLetters) {
            super(delegate, container, requireDeadLetters);
            recordByRecord = container.batchToRecordAdapter() != null;
        }

        @Override
        public void onMessage(
                List<ConsumerRecord<K, V>> records, @Nullable Acknowledgment real, @Nullable Consumer<?, ?> consumer) {
            if (!recordByRecord) {
                begin(records).run(real, acknowledgment -> delegate.onMessage(records, acknowledgment, consumer));
                return;
            }
            // Given the whole batch, the adapter would go on after a failure.
            for (int i = 0; i < records.size(); i++) {
                List<ConsumerRecord<K, V>> one = List.of(records.get(i));
                begin(records.subList(i, records.size()))
                        .run(real, acknowledgment -> delegate.onMessage(one, acknowledgment, consumer));
            }
        }

        @Override
        public boolean wantsPollResult() {
            return delegate.wantsPollResult();
        }

        @Override
        public void onMessage(ConsumerRecords<K, V> records, @Nullable Acknowledgment real, Consumer<K, V> consumer) {
            begin(StreamSupport.stream(records.spliterator(), false).toList())
                    .run(real, acknowledgment -> delegate.onMessage(records, acknowledgment, consumer));
        }
    }
}
