package io.lockonce.support.messaging.kafka;

import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNoException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;

class KafkaContainerTest {

    record WithoutAwaitedOffsets(Object listenerConsumer) {}

    @Test
    void asyncAcksWorkOnThisVersionOfSpringKafka() {
        assertThatNoException().isThrownBy(() -> KafkaContainer.checkAsyncAcks(KafkaMessageListenerContainer.class));
    }

    @ParameterizedTest
    @ValueSource(classes = {Object.class, WithoutAwaitedOffsets.class})
    void asyncAcksAreRefusedOnAVersionThatLacksAField(Class<?> container) {
        assertThatIllegalStateException()
                .isThrownBy(() -> KafkaContainer.checkAsyncAcks(container))
                .withMessageContaining("Turn asyncAcks off");
    }
}
