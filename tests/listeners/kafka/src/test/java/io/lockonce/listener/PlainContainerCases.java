package io.lockonce.listener;

import static io.lockonce.listener.App.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;

/** Containers whose listeners have no annotation. */
abstract class PlainContainerCases {
    private static final String ADAPTER = "io.lockonce.support.messaging.kafka.KafkaMessagingConfiguration";

    private final KafkaFixture kafka;

    PlainContainerCases(KafkaFixture kafka) {
        this.kafka = kafka;
    }

    @Test
    void itDeliversRetriesAndCommitsAsItDoesWithoutLockonce() {
        kafka.send("unaware", "0", "1", "bad", "2");
        try (App without = kafka.start(
                        App.inMemory(),
                        List.of("group=without", "spring.autoconfigure.exclude=" + ADAPTER),
                        Unaware.class);
                App with = kafka.start(
                        App.inMemory(), List.of("group=with"), Unaware.class, Unaware.WithATemplate.class)) {
            Unaware expected = without.context.getBean(Unaware.class);
            Unaware actual = with.context.getBean(Unaware.class);
            eventually().until(() -> expected.commits.contains(4L) && actual.commits.contains(4L));

            assertThat(hasItsOwnHandler(with)).isFalse();
            assertThat(actual.handled)
                    .contains("dropped 1", "dropped bad", "kafka_deliveryAttempt[0, 0, 0, 2]")
                    .isEqualTo(expected.handled);
            assertThat(actual.commits).isEqualTo(expected.commits);
            assertThat(actual.starts).hasValue(expected.starts.get());
        }
    }

    @Test
    void itIsNotTouchedUntilATemplateIsLookedUp() {
        try (App app =
                kafka.start(App.inMemory(), List.of("group=unused", "lockonce.lock.wait-time=0s"), Unaware.class)) {
            assertThat(hasItsOwnHandler(app)).isTrue();

            kafka.send("looks-up", "free");
            eventually().until(() -> app.effects.of("looks-up").contains("free"));

            try (LockHandle held = app.context.getBean(LockTemplate.class).acquire(LockRequest.of("busy"))) {
                kafka.send("looks-up", "busy");
                eventually().until(() -> app.effects.tries("looks-up-tries", "busy") > 2);
            }

            eventually().until(() -> app.effects.of("looks-up").contains("busy"));
            assertThat(app.effects.of("looks-up")).containsExactly("free", "busy");
        }
    }

    private static boolean hasItsOwnHandler(App app) {
        var container = (AbstractMessageListenerContainer<?, ?>)
                app.context.getBean(KafkaListenerEndpointRegistry.class).getListenerContainer("unaware");
        return container.getCommonErrorHandler() == app.context.getBean("errors");
    }
}
