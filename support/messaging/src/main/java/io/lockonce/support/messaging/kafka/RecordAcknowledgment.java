package io.lockonce.support.messaging.kafka;

import java.time.Duration;
import org.springframework.kafka.support.Acknowledgment;

/**
 * Stands for a batch's acknowledgement while the listener gets one of its records. The batch is acknowledged with its
 * last record. If one fails before that, the error handler commits those that came before it.
 */
final class RecordAcknowledgment implements Acknowledgment {

    private final Acknowledgment batch;
    private final int index;
    private final boolean last;
    private boolean rejected;

    RecordAcknowledgment(Acknowledgment batch, int index, boolean last) {
        this.batch = batch;
        this.index = index;
        this.last = last;
    }

    /** Tells whether this record and those after it will be read again. */
    boolean isRejected() {
        return rejected;
    }

    @Override
    public void acknowledge() {
        if (last) {
            batch.acknowledge();
        }
    }

    @Override
    public void acknowledge(int upTo) {
        batch.acknowledge(Math.min(upTo, index));
    }

    @Override
    public void nack(int first, Duration sleep) {
        rejected = true;
        batch.nack(index, sleep);
    }
}
