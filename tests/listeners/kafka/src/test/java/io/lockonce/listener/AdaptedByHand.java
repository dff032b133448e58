package io.lockonce.listener;

import io.lockonce.lock.spring.DistributedLock;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.support.Acknowledgment;

/** Gets a batch record by record, each time with the acknowledgement of the whole batch. */
class AdaptedByHand extends KeptRecordListeners.Listener {

    @Bean
    static ConcurrentKafkaListenerContainerFactory<Object, Object> recordByRecordByHand(
            KeptRecordListeners.Factories all) {
        var factory = all.recordByRecord();
        factory.getContainerProperties().setAckMode(AckMode.MANUAL_IMMEDIATE);
        return factory;
    }

    @KafkaListener(id = "adapted-by-hand", topics = "adapted-by-hand", containerFactory = "recordByRecordByHand")
    @DistributedLock(name = "account", key = "#value")
    void on(String value, Acknowledgment acknowledgment) {
        effects.work("adapted-by-hand", value);
        acknowledgment.acknowledge();
    }
}
