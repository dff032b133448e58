package io.lockonce.listener;

import static io.lockonce.listener.App.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RabbitServer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.util.Assert;

/** Each function reads the queue {@code <function>.shop}. */
class RabbitBinderTest {
    private static final String RABBIT = "spring.cloud.stream.rabbit.bindings.";

    private static RabbitServer rabbit;

    @BeforeAll
    static void start() {
        rabbit = RabbitServer.start();
    }

    @AfterAll
    static void stop() {
        rabbit.close();
    }

    @Test
    void noMessageIsDroppedWithOrWithoutDeadLetters() {
        List<String> settings = bind("transition;locked;bare;changing;payment");
        settings.add(RABBIT + "transition-in-0.consumer.auto-bind-dlq=true");
        settings.add(RABBIT + "locked-in-0.consumer.auto-bind-dlq=true");
        try (App app = new App(
                App.inMemory(),
                settings,
                StreamFunctions.Transition.class,
                StreamFunctions.Locked.class,
                StreamFunctions.Changing.class,
                StreamFunctions.LockedPayment.class,
                StreamFunctions.Bare.class)) {
            app.effects.script("locked", "bad:1", tries -> Assert.state(false, "it never works"));
            app.effects.script("locked", "waits:1", tries -> StreamFunctions.failAsInAnOutage());
            app.effects.script("bare", "bad:1", tries -> Assert.state(false, "it never works"));
            app.effects.script("changing", "a", tries -> Assert.state(tries > 1, "the first try fails"));
            RabbitTemplate template = app.context.getBean(RabbitTemplate.class);
            template.convertAndSend("changing.shop", "a".getBytes(StandardCharsets.UTF_8));
            template.convertAndSend("payment.shop", "{unreadable");
            template.convertAndSend("transition.shop", "missing:paid");
            template.convertAndSend("locked.shop", "bad:1");
            template.convertAndSend("locked.shop", "waits:1");
            template.convertAndSend("bare.shop", "bad:1");

            eventually().until(() -> app.effects.tries("locked", "waits:1") > ListenerContract.DELIVERIES);
            eventually().until(() -> app.effects.tries("bare", "bad:1") > ListenerContract.DELIVERIES);
            eventually().until(() -> rabbit.messagesIn("transition.shop.dlq") == 1);
            eventually().until(() -> !app.effects.of("changing").isEmpty());
            assertThat(app.effects.of("changing")).containsExactly("a");
        }

        // Those that were waiting at shutdown are back in their queues.
        assertThat(rabbit.messagesIn("payment.shop")).isOne();
        assertThat(rabbit.messagesIn("locked.shop")).isOne();
        assertThat(rabbit.messagesIn("bare.shop")).isOne();
        assertThat(rabbit.messagesIn("locked.shop.dlq")).isOne();
    }

    @Test
    void aBindingThatCouldLoseMessagesFailsStartUp() {
        List<String> settings = bind("transition");
        assertThatThrownBy(() -> new App(App.inMemory(), settings, StreamFunctions.Transition.class).close())
                .hasMessageContaining("auto-bind-dlq=true");

        settings.add(RABBIT + "transition-in-0.consumer.acknowledge-mode=none");
        assertThatThrownBy(() -> new App(App.inMemory(), settings, StreamFunctions.Transition.class).close())
                .hasMessageContaining("acknowledge-mode");
    }

    private static List<String> bind(String functions) {
        List<String> settings = new ArrayList<>(List.of(
                "spring.cloud.function.definition=" + functions,
                "spring.cloud.stream.default-binder=rabbit",
                "spring.main.web-application-type=none",
                "spring.cloud.stream.default.group=shop",
                "spring.cloud.stream.default.consumer.back-off-initial-interval=10",
                "spring.rabbitmq.host=" + Loopback.HOST,
                "spring.rabbitmq.port=" + rabbit.port(),
                "lockonce.lock.backend=local",
                "logging.level.io.lockonce.support.messaging=off",
                "logging.level.org.springframework.integration=off"));
        for (String function : functions.split(";", -1)) {
            settings.add("spring.cloud.stream.bindings." + function + "-in-0.destination=" + function);
        }
        return settings;
    }
}
