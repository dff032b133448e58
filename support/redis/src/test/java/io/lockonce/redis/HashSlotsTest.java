package io.lockonce.redis;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

class HashSlotsTest {

    @ParameterizedTest
    @ValueSource(strings = {"a", "123456789", "lockonce:{42}:lock:{b}", "{}a{b}", "}a{", "}{a}", "{{a}}", "订单{😀}"})
    void agreesWithSpringDataRedis(String key) {
        assertThat(HashSlots.of(key))
                .isEqualTo(ClusterSlotHashUtil.calculateSlot(key.getBytes(StandardCharsets.UTF_8)));
    }
}
