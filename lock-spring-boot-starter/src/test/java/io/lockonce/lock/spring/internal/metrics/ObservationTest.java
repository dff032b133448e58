package io.lockonce.lock.spring.internal.metrics;

import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.lock.spring.TestApps;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.tck.TestObservationRegistry;
import io.micrometer.observation.tck.TestObservationRegistryAssert;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;

class ObservationTest {

    private final TestObservationRegistry observations = TestObservationRegistry.create();

    static class Orders {

        @DistributedLock(name = "order", key = "#id")
        public void pay(int id) {}
    }

    @Test
    void theWaitIsAChildOfTheCallersObservation() {
        TestApps.local()
                .withConfiguration(AutoConfigurations.of(LockMetricsAutoConfiguration.class))
                .withBean(ObservationRegistry.class, () -> observations)
                .withBean(Orders.class)
                .run(context -> {
                    Observation request = Observation.createNotStarted("request", observations);
                    request.observe(() -> context.getBean(Orders.class).pay(42));
                    TestObservationRegistryAssert.assertThat(observations)
                            .hasObservationWithNameEqualTo("lockonce.lock.wait")
                            .that()
                            .hasParentObservationEqualTo(request)
                            .hasLowCardinalityKeyValue("name", "order")
                            .hasLowCardinalityKeyValue("outcome", "acquired")
                            .hasHighCardinalityKeyValue("key", "order:42")
                            .hasBeenStopped();
                });
    }
}
