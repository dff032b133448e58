package io.lockonce.samples.demo;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DemoTest {

    private static final Path SAMPLES = Path.of("..");

    @ParameterizedTest
    @ValueSource(strings = {"zookeeper", "redis"})
    void twoJvmsSellExactlyTheStock(String backend) throws Exception {
        assertThat(FlashSaleDemo.run(SAMPLES, backend)).isTrue();
    }

    @Test
    void theQueuedSaleSellsExactlyTheStockThoughAJvmIsKilled() throws Exception {
        assertThat(QueuedSaleDemo.run(SAMPLES, 60)).isTrue();
    }

    @Test
    void aBuyerWhoSubmitsThreeTimesGetsOneOrder() throws Exception {
        assertThat(OrdersDemo.run(SAMPLES)).isTrue();
    }
}
