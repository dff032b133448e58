package io.lockonce.listener;

import static io.lockonce.listener.App.eventually;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import io.lockonce.listener.App.Effects;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.context.event.EventListener;

/** Beans that fail start-up once a message waits. Spring then publishes no {@code ContextClosedEvent}. */
abstract class FailingStart {
    /** The listener and the body of a message whose database is always down. */
    static final String NAME = "starting";

    FailingStart(Effects effects) {
        effects.script(NAME, NAME, QueueCases.outage(Integer.MAX_VALUE));
    }

    /** Fails before any container has started, for a consumer that starts itself. */
    static class Early extends FailingStart implements SmartInitializingSingleton {
        Early(Effects effects) {
            super(effects);
        }

        @Override
        public void afterSingletonsInstantiated() {
            fail();
        }
    }

    static class Late extends FailingStart {
        Late(Effects effects) {
            super(effects);
        }

        @EventListener(ContextRefreshedEvent.class)
        void refreshed() {
            fail();
        }
    }

    /** Takes the beans of an application that has one of the above, and a listener for which a message is ready. */
    static void assertEndsTheWait(List<String> settings, Class<?>... beans) {
        assertTimeoutPreemptively(
                Duration.ofSeconds(60),
                () -> assertThatThrownBy(() -> new App(App.inMemory(), settings, beans))
                        .hasStackTraceContaining("start-up fails"));
        eventually().until(() -> !aListenerIsWaiting());
    }

    static boolean aListenerIsWaiting() {
        return Thread.getAllStackTraces().values().stream()
                .flatMap(Stream::of)
                .anyMatch(frame -> frame.getClassName().matches(".*messaging\\.(Pauses|ListenerInterceptor)"));
    }

    private static void fail() {
        eventually().until(FailingStart::aListenerIsWaiting);
        throw new IllegalStateException("start-up fails");
    }
}
