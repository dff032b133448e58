package io.lockonce.idempotent.internal.listener.kafka;

import io.lockonce.idempotent.internal.advice.Exchange;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.util.Assert;

/**
 * One record's call. It stands in for the listener's {@link Acknowledgment}, and holds that back until the work has
 * committed: an offset that was committed first would lose the record in a crash.
 */
final class KafkaDelivery implements Exchange, Acknowledgment {
    private final @Nullable String group;
    private final Runnable acknowledge;
    private boolean ran;
    private boolean asked;
    private boolean finished;
    private @Nullable Duration nack;

    KafkaDelivery(@Nullable String group, Runnable acknowledge) {
        this.group = group;
        this.acknowledge = acknowledge;
    }

    @Override
    public @Nullable String consumerGroup() {
        return group;
    }

    @Override
    public synchronized void beforeWork() {
        ran = true;
    }

    @Override
    public synchronized boolean hasFailed(@Nullable Object result) {
        return nack != null;
    }

    @Override
    public synchronized void finish(@Nullable Object result) {
        finished = true;
        asked = asked || !ran;
        if (asked && nack == null) {
            acknowledge.run();
        }
    }

    @Override
    public synchronized void acknowledge() {
        if (finished && !asked && nack == null) {
            acknowledge.run();
        }
        asked = true;
    }

    @Override
    public void acknowledge(int index) {
        acknowledge();
    }

    @Override
    public synchronized void nack(Duration sleep) {
        Assert.state(!finished, "nack can only be called while the listener runs");
        nack = sleep;
    }

    @Override
    public void nack(int index, Duration sleep) {
        nack(sleep);
    }

    /** Returns the pause after which the listener wants the record again, if it does. */
    synchronized Optional<Duration> redelivery() {
        return Optional.ofNullable(nack);
    }
}
