package io.lockonce.listener;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.lock.spring.DistributedLock;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.support.Acknowledgment;

/** Gets a batch record by record, each time with the acknowledgement of the whole batch. */
class AdaptedByHand extends KeptRecordListeners.Listener {

    @KafkaListener(id = "adapted-by-hand", topics = "adapted-by-hand", containerFactory = "recordByRecordByHand")
    @DistributedLock(name = "account", key = "#value")
    void on(String value, Acknowledgment acknowledgment) {
        effects.work("adapted-by-hand", value);
        acknowledgment.acknowledge();
    }

    /** The same for a listener that skips duplicates. */
    static class Once extends KeptRecordListeners.Listener {
        @KafkaListener(id = "adapted-once", topics = "adapted-once", containerFactory = "recordByRecordByHand")
        @Idempotent(name = "adapted-once", key = "#value")
        void on(String value, Acknowledgment acknowledgment) {
            effects.work("adapted-once", value);
            acknowledgment.acknowledge();
        }
    }
}
