package io.lockonce.support.messaging.kafka;

import io.lockonce.support.messaging.Attempt;
import io.lockonce.support.messaging.Delivery;
import io.lockonce.support.messaging.FailureKind;
import io.lockonce.support.messaging.Listeners;
import io.lockonce.support.messaging.MessageBatch;
import io.lockonce.support.messaging.Messages;
import io.lockonce.support.messaging.kafka.KafkaMethod.Caller;
import io.lockonce.support.transaction.TransactionTracker;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.kafka.support.KafkaUtils;
import org.springframework.util.ClassUtils;

/** One call of a Kafka listener. A failure goes to the container, where {@link HoldingErrorHandler} sees it first. */
final class KafkaDelivery implements Delivery {

    private static final int ALL = Integer.MAX_VALUE;

    private final KafkaMethod method;
    private final Caller caller;
    private final @Nullable Object[] arguments;
    private final boolean split;
    private final int position;
    private final @Nullable Acknowledgment real;
    private final AtomicInteger unacknowledged;

    /** The last record that the method has acknowledged, of a batch that is not split. */
    private volatile int upTo = ALL;

    KafkaDelivery(ProxyMethodInvocation call, KafkaMethod method, Caller caller) {
        this.method = method;
        this.caller = caller;
        arguments = call.getArguments();
        split = caller.batch() && method.listener().singleMessages();
        position = List.of(call.getMethod().getParameterTypes()).indexOf(Acknowledgment.class);
        real = position < 0 ? null : (Acknowledgment) call.getArguments()[position];
        unacknowledged = new AtomicInteger(split ? sizeOf(call) : 1);
    }

    private static int sizeOf(ProxyMethodInvocation batch) {
        try {
            return new MessageBatch(batch).size();
        } catch (IllegalStateException cannotBeSplit) {
            new ListenerFailure(cannotBeSplit, FailureKind.FAILED, List.of()).report();
            throw cannotBeSplit;
        }
    }

    @Override
    public @Nullable String group() {
        return caller.mainGroup();
    }

    @Override
    public boolean isBatch() {
        return caller.batch();
    }

    @Override
    public boolean isFromContainer() {
        // A container that is given its partitions needs no group.
        return KafkaUtils.getConsumerGroupId() != null
                || Listeners.isCalledBy("org.springframework.kafka.listener.KafkaMessageListenerContainer");
    }

    @Override
    public void intercept(@Nullable Object[] arguments, int index, Attempt attempt) {
        if (real != null) {
            arguments[position] = new HeldAcknowledgment(real, attempt, index);
        }
    }

    @Override
    public void acknowledge(int index) {
        if (real == null || unacknowledged.decrementAndGet() > 0) {
            return;
        }
        if (upTo == ALL) {
            real.acknowledge();
        } else {
            real.acknowledge(upTo);
        }
    }

    @Override
    public void skipEmptyBatch() {
        if (real != null) {
            real.acknowledge();
        }
    }

    /** Only where there may be no {@link HoldingErrorHandler}: a consumer that does not poll leaves its group. */
    @Override
    public boolean retriesInPlace(FailureKind kind) {
        return kind == FailureKind.TRANSIENT && !method.isCalledByItsContainer();
    }

    @Override
    public boolean postpone(int index, boolean mayBeChanged) {
        ListenerCall wrapped = ListenerCall.of(method);
        if (wrapped == null || (caller.batch() && !split) || method.alwaysReplies()) {
            return false;
        }
        ConsumerRecord<?, ?> record = wrapped.records().get(index);
        if ((mayBeChanged && !(isOutOfReach(record.key()) && isOutOfReach(record.value())))
                || !PostponingConsumer.postpone(
                        new TopicPartition(record.topic(), record.partition()), record.offset())) {
            return false;
        }
        acknowledge(index);
        return true;
    }

    /** Tells whether the method cannot have changed what a deserializer has made. */
    @SuppressWarnings("ReferenceEquality") // It is the very array that matters.
    private boolean isOutOfReach(@Nullable Object data) {
        if (!(data instanceof byte[])) {
            return data == null || data instanceof String || ClassUtils.isPrimitiveWrapper(data.getClass());
        }
        return Stream.of(arguments)
                .flatMap(each -> each instanceof List<?> batch ? batch.stream() : Stream.ofNullable(each))
                .noneMatch(each -> each instanceof ConsumerRecord || Messages.payloadOf(each) == data);
    }

    @Override
    public boolean restoreArguments(int index) {
        return false;
    }

    @Override
    public @Nullable Object fail(int index, FailureKind kind, Throwable failure) throws Throwable {
        ListenerCall wrapped = ListenerCall.of(method);
        if (wrapped == null || !(failure instanceof Exception exception)) {
            new ListenerFailure(failure, kind, List.of()).report();
            throw failure;
        }
        if (caller.batch() && wrapped.records().isEmpty()) {
            // A filter has left no record to take a lock's key from, and none to keep.
            skipEmptyBatch();
            return null;
        }
        // Where the records before it roll back too, their offsets must not be committed.
        boolean earlierAreDone = !TransactionTracker.inTransaction()
                && (method.listener().idempotent() || !wrapped.container().isTransactional());
        boolean oneOfBatch = split || wrapped.container().batchToRecordAdapter() != null;
        throw wrapped.fail(exception, kind, oneOfBatch && earlierAreDone ? index : -1, method.sendsReplies());
    }

    private final class HeldAcknowledgment implements Acknowledgment {
        private final Acknowledgment real;
        private final Attempt attempt;
        private final int index;

        HeldAcknowledgment(Acknowledgment real, Attempt attempt, int index) {
            this.real = real;
            this.attempt = attempt;
            this.index = index;
        }

        @Override
        public void acknowledge() {
            if (upTo != ALL && unacknowledged.get() <= 0) {
                // A part was acknowledged during the call, and this is the rest.
                real.acknowledge();
            }
            upTo = ALL;
            attempt.acknowledge();
        }

        @Override
        public void acknowledge(int last) {
            upTo = caller.batch() && !split ? last : ALL;
            attempt.acknowledge();
        }

        @Override
        public void nack(Duration sleep) {
            attempt.reject(split ? () -> real.nack(index, sleep) : () -> real.nack(sleep));
        }

        @Override
        public void nack(int first, Duration sleep) {
            attempt.reject(() -> real.nack(split ? index : first, sleep));
        }

        @Override
        public boolean isOutOfOrderCommit() {
            return real.isOutOfOrderCommit();
        }
    }
}
