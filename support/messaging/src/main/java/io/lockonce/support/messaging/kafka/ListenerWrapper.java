package io.lockonce.support.messaging.kafka;

import io.lockonce.support.messaging.Listeners;
import io.lockonce.support.messaging.kafka.ListenerCall.Policy;
import java.util.List;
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
import org.springframework.kafka.listener.adapter.DelegatingInvocableHandler;
import org.springframework.kafka.listener.adapter.FilteringBatchMessageListenerAdapter;
import org.springframework.kafka.listener.adapter.HandlerAdapter;
import org.springframework.kafka.listener.adapter.MessagingMessageListenerAdapter;
import org.springframework.kafka.listener.adapter.RecordFilterStrategy;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.kafka.support.converter.ConversionException;
import org.springframework.messaging.Message;
import org.springframework.messaging.handler.invocation.InvocableHandlerMethod;

/** Runs Spring Kafka's adapter for an annotated method in a {@link ListenerCall}. */
abstract class ListenerWrapper<T> extends AbstractDelegatingMessageListenerAdapter<T> implements AsyncRepliesAware {

    final Policy policy;

    private ListenerWrapper(T delegate, Policy policy) {
        super(delegate);
        this.policy = policy;
    }

    /** Wraps the container's listener, unless it takes single records, postpones none, and swallows no exception. */
    static void install(
            KafkaContainer into,
            List<KafkaMethod> called,
            boolean requireDeadLetters,
            boolean postpones,
            Listeners all) {
        Policy policy = new Policy(
                into,
                // The error handler comes before the adapter, which then sees no exception.
                requireDeadLetters && (into.hasListenerErrorHandler() || !into.adapterPublishesDeadLetters()),
                into.isBatch() && called.get(0).listener().singleMessages(),
                called.stream().allMatch(KafkaMethod::sendsReplies),
                all);
        Object listener = into.container().getContainerProperties().getMessageListener();
        if (listener instanceof BatchMessageListener<?, ?> batch) {
            into.container().setupMessageListener(wrap(batch, policy));
        } else if (listener instanceof MessageListener<?, ?> single
                && !(listener instanceof ListenerWrapper)
                && (postpones || into.maySwallowFailures())) {
            into.container().setupMessageListener(new OfRecords<>(single, policy));
        }
        if (into.maySwallowFailures() && into.adapter() instanceof MessagingMessageListenerAdapter<?, ?> adapter) {
            adapter.setHandlerMethod(WatchedHandler.replacing(KafkaContainer.required(adapter, "handlerMethod")));
        }
    }

    /** Goes inside a filter, to see the very records that the method gets. */
    @SuppressWarnings("unchecked") // It is the filter's own strategy.
    private static <K, V> BatchMessageListener<K, V> wrap(BatchMessageListener<K, V> listener, Policy policy) {
        if (listener instanceof FilteringBatchMessageListenerAdapter<K, V> filter) {
            return new FilteringBatchMessageListenerAdapter<>(
                    wrap(filter.getDelegate(), policy),
                    (RecordFilterStrategy<K, V>) KafkaContainer.required(filter, "recordFilterStrategy"),
                    Boolean.TRUE.equals(KafkaContainer.field(filter, "ackDiscarded")));
        }
        return listener instanceof ListenerWrapper ? listener : new OfBatches<>(listener, policy);
    }

    final ListenerCall begin(List<? extends ConsumerRecord<?, ?>> records) {
        return new ListenerCall(policy, records, false);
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

    /** Resolves the method's arguments and calls it. It sees a failure of either before that can be swallowed. */
    private static final class WatchedHandler extends HandlerAdapter {

        private WatchedHandler(InvocableHandlerMethod one) {
            super(one);
        }

        private WatchedHandler(DelegatingInvocableHandler several) {
            super(several);
        }

        static WatchedHandler replacing(Object handler) {
            return KafkaContainer.field(handler, "invokerHandlerMethod") instanceof InvocableHandlerMethod one
                    ? new WatchedHandler(one)
                    : new WatchedHandler(
                            (DelegatingInvocableHandler) KafkaContainer.required(handler, "delegatingHandler"));
        }

        @Override
        public @Nullable Object invoke(Message<?> message, @Nullable Object... provided) throws Exception {
            try {
                return super.invoke(message, provided);
            } catch (Exception e) {
                ListenerCall.noteFailure(e);
                throw e;
            }
        }
    }

    private static final class OfRecords<K, V> extends ListenerWrapper<MessageListener<K, V>>
            implements AcknowledgingConsumerAwareMessageListener<K, V> {

        OfRecords(MessageListener<K, V> delegate, Policy policy) {
            super(delegate, policy);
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
        private final boolean transactional;

        OfBatches(BatchMessageListener<K, V> delegate, Policy policy) {
            super(delegate, policy);
            recordByRecord = policy.container().batchToRecordAdapter() != null;
            transactional = policy.container().isTransactional();
        }

        @Override
        public void onMessage(
                List<ConsumerRecord<K, V>> records, @Nullable Acknowledgment real, @Nullable Consumer<?, ?> consumer) {
            if (!recordByRecord) {
                try {
                    begin(records).run(real, acknowledgment -> delegate.onMessage(records, acknowledgment, consumer));
                    return;
                } catch (ConversionException beforeTheMethod) {
                    // Look for the record to blame.
                    if (!policy.split()) {
                        throw beforeTheMethod;
                    }
                }
            }
            // Given the whole batch, a BatchToRecordAdapter would go on after a failure.
            for (int i = 0; i < records.size(); i++) {
                List<ConsumerRecord<K, V>> one = List.of(records.get(i));
                RecordAcknowledgment own =
                        real == null ? null : new RecordAcknowledgment(real, i, i == records.size() - 1);
                new ListenerCall(policy, records.subList(i, records.size()), !transactional)
                        .run(own, acknowledgment -> delegate.onMessage(one, acknowledgment, consumer));
                if (own != null && own.isRejected()) {
                    return;
                }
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
