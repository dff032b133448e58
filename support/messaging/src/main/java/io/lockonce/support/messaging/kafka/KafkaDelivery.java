package io.lockonce.support.messaging.kafka;

import io.lockonce.support.messaging.Attempt;
import io.lockonce.support.messaging.Delivery;
import io.lockonce.support.messaging.FailureKind;
import io.lockonce.support.messaging.MessageBatch;
import io.lockonce.support.transaction.TransactionTracker;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.kafka.support.KafkaUtils;

/** One call of a Kafka listener. A failure goes to the container, where {@link TransientErrorRetrier} sees it first. */
final class KafkaDelivery implements Delivery {

    private final ProxyMethodInvocation call;
    private final @Nullable String group;
    private final boolean batch;
    private final boolean split;
    private final int position;
    private final @Nullable Acknowledgment real;
    private final AtomicInteger unacknowledged;

    KafkaDelivery(ProxyMethodInvocation call, @Nullable String group, boolean batch, boolean singleMessages) {
        this.call = call;
        this.group = group;
        this.batch = batch;
        split = batch && singleMessages;
        position = List.of(call.getMethod().getParameterTypes()).indexOf(Acknowledgment.class);
        real = position < 0 ? null : (Acknowledgment) call.getArguments()[position];
        unacknowledged = new AtomicInteger(split ? new MessageBatch(call).size() : 1);
    }

    @Override
    public @Nullable String group() {
        return group;
    }

    @Override
    public boolean isBatch() {
        return batch;
    }

    @Override
    public boolean isFromContainer() {
        return KafkaUtils.getConsumerGroupId() != null;
    }

    @Override
    public void intercept(@Nullable Object[] arguments, int index, Attempt attempt) {
        // A batch that is not split can be acknowledged in parts, which only the real one knows how to do.
        if (real != null && (split || !batch)) {
            arguments[position] =
                    new HeldAcknowledgment(attempt, split ? sleep -> real.nack(index, sleep) : real::nack);
        }
    }

    @Override
    public void acknowledge(int index) {
        if (real != null && unacknowledged.decrementAndGet() == 0) {
            real.acknowledge();
        }
    }

    @Override
    public void skipEmptyBatch() {
        if (real != null) {
            real.acknowledge();
        }
    }

    @Override
    public boolean retriesInPlace(FailureKind kind) {
        return false;
    }

    @Override
    public @Nullable Object fail(int index, FailureKind kind, Throwable failure) throws Throwable {
        if (!split || TransactionTracker.inTransaction()) {
            // In a transaction the records before it roll back too, so their offsets must not be committed.
            throw failure;
        }
        for (Object argument : call.getArguments()) {
            // A filter shifts the positions, so the record itself is the better name for it.
            if (argument instanceof List<?> all && all.get(index) instanceof ConsumerRecord<?, ?> record) {
                throw new BatchListenerFailedException("A record of the batch failed", failure, record);
            }
        }
        throw new BatchListenerFailedException("A record of the batch failed", failure, index);
    }

    private record HeldAcknowledgment(Attempt attempt, Consumer<Duration> realNack) implements Acknowledgment {

        @Override
        public void acknowledge() {
            attempt.acknowledge();
        }

        @Override
        public void acknowledge(int index) {
            attempt.acknowledge();
        }

        @Override
        public void nack(Duration sleep) {
            attempt.reject(() -> realNack.accept(sleep));
        }

        @Override
        public void nack(int index, Duration sleep) {
            nack(sleep);
        }
    }
}
