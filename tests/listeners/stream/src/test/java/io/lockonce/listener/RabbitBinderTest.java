package io.lockonce.listener;

import static io.lockonce.listener.App.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.GetResponse;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RabbitServer;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.util.Assert;

/** A function reads the queue {@code contract-<function>.shop}, or {@code <function>.shop} in a test's own App. */
class RabbitBinderTest extends ListenerContract {
    private static final String BINDINGS = "spring.cloud.stream.bindings.";
    private static final String RABBIT = "spring.cloud.stream.rabbit.bindings.";

    private final Map<String, List<String>> deadLetters = new HashMap<>();
    private RabbitServer rabbit;
    private Connection connection;
    private Channel channel;

    @Override
    App start(String database, List<String> settings) throws Exception {
        rabbit = RabbitServer.start();
        ConnectionFactory client = new ConnectionFactory();
        client.setHost(Loopback.HOST);
        client.setPort(rabbit.port());
        connection = client.newConnection();
        channel = connection.createChannel();
        channel.confirmSelect();
        List<String> functions = List.of(IDEMPOTENT, TRANSITION, LOCKED, CHANGING, "routed");
        List<String> all = bind(String.join(";", functions));
        all.addAll(settings);
        for (String function : functions) {
            all.add(BINDINGS + function + "-in-0.destination=contract-" + function);
            all.add(RABBIT + function + "-in-0.consumer.auto-bind-dlq=true");
        }
        return new App(
                database,
                all,
                StreamFunctions.Once.class,
                StreamFunctions.Transition.class,
                StreamFunctions.Locked.class,
                StreamFunctions.Changing.class,
                StreamFunctions.Routed.class);
    }

    @Override
    void stop() {
        try (RabbitServer server = rabbit) {
            connection.abort();
        }
    }

    @Override
    void send(String listener, String body) throws Exception {
        send(listener, "any", body);
    }

    private void send(String listener, String routingKey, String body) throws Exception {
        BasicProperties properties = new BasicProperties.Builder()
                .contentType(listener.equals(CHANGING) ? "application/octet-stream" : "text/plain")
                .messageId(UUID.randomUUID().toString())
                .build();
        channel.basicPublish("contract-" + listener, routingKey, properties, body.getBytes(StandardCharsets.UTF_8));
        channel.waitForConfirmsOrDie(10_000);
    }

    @Override
    List<String> deadLetters(String listener) throws IOException {
        List<String> bodies = deadLetters.computeIfAbsent(listener, first -> new ArrayList<>());
        for (GetResponse next; (next = channel.basicGet(queueOf(listener) + ".dlq", true)) != null; ) {
            bodies.add(new String(next.getBody(), StandardCharsets.UTF_8));
        }
        return bodies;
    }

    @Override
    boolean isSettled(String listener) {
        return rabbit.messagesIn(queueOf(listener)) == 0;
    }

    private static String queueOf(String listener) {
        return "contract-" + listener + ".shop";
    }

    @Override
    void callIdempotentListener(String body) {
        app.context.getBean(StreamFunctions.Once.class).accept(body);
    }

    @Test
    void theCopyOfAnEarlyEventLooksAsItWasSentAndReachesNoOtherGroup() throws Exception {
        String other = channel.queueDeclare().getQueue();
        channel.queueBind(other, "contract-routed", "#");
        String order = newOrder();

        send("routed", "shipped", order);
        send("routed", "paid", order);

        eventually().until(() -> isSettled("routed"));
        assertThat(app.effects.of("routed")).containsExactly("paid contract-routed", "shipped contract-routed");
        assertThat(channel.messageCount(other)).isEqualTo(2);
    }

    @Test
    void noMessageIsDroppedWithOrWithoutDeadLetters() {
        List<String> settings = bind("transition;locked;bare;changing;payment");
        settings.add(RABBIT + "transition-in-0.consumer.auto-bind-dlq=true");
        settings.add(RABBIT + "locked-in-0.consumer.auto-bind-dlq=true");
        try (App own = new App(
                App.inMemory(),
                settings,
                StreamFunctions.Transition.class,
                StreamFunctions.Locked.class,
                StreamFunctions.Changing.class,
                StreamFunctions.LockedPayment.class,
                StreamFunctions.Bare.class)) {
            own.effects.script("locked", "bad:1", tries -> Assert.state(false, "it never works"));
            own.effects.script("locked", "waits:1", tries -> StreamFunctions.failAsInAnOutage());
            own.effects.script("bare", "bad:1", tries -> Assert.state(false, "it never works"));
            own.effects.script("changing", "a", tries -> Assert.state(tries > 1, "the first try fails"));
            RabbitTemplate template = own.context.getBean(RabbitTemplate.class);
            template.convertAndSend("changing.shop", "a".getBytes(StandardCharsets.UTF_8));
            template.convertAndSend("payment.shop", "{unreadable");
            template.convertAndSend("transition.shop", "missing:paid");
            template.convertAndSend("locked.shop", "bad:1");
            template.convertAndSend("locked.shop", "waits:1");
            template.convertAndSend("bare.shop", "bad:1");

            eventually().until(() -> own.effects.tries("locked", "waits:1") > DELIVERIES);
            eventually().until(() -> own.effects.tries("bare", "bad:1") > DELIVERIES);
            eventually().until(() -> rabbit.messagesIn("transition.shop.dlq") == 1);
            eventually().until(() -> !own.effects.of("changing").isEmpty());
            assertThat(own.effects.of("changing")).containsExactly("a");
        }

        // Those that were waiting at shutdown are back in their queues.
        assertThat(rabbit.messagesIn("payment.shop")).isOne();
        assertThat(rabbit.messagesIn("locked.shop")).isOne();
        assertThat(rabbit.messagesIn("bare.shop")).isOne();
        assertThat(rabbit.messagesIn("locked.shop.dlq")).isOne();
    }

    @Test
    void aFailedMessageIsKeptThoughItsDeadLetterQueueIsUnboundFullOrMissing() throws Exception {
        List<String> functions = List.of(LOCKED, "bare", "batch");
        List<String> settings = bind(String.join(";", functions));
        for (String function : functions) {
            settings.add(BINDINGS + function + "-in-0.destination=refused-" + function);
            settings.add(RABBIT + function + "-in-0.consumer.auto-bind-dlq=true");
        }
        settings.add(BINDINGS + "bare-in-0.consumer.max-attempts=1");
        settings.add(RABBIT + "bare-in-0.consumer.dlq-max-length=0");
        settings.add(RABBIT + "bare-in-0.consumer.dlq-overflow-behavior=reject-publish");
        settings.add(BINDINGS + "batch-in-0.consumer.batch-mode=true");
        settings.add(RABBIT + "batch-in-0.consumer.enable-batching=true");
        Class<?>[] beans = {StreamFunctions.Locked.class, StreamFunctions.Bare.class, StreamFunctions.LockedBatch.class
        };
        try (App own = new App(App.inMemory(), settings, beans)) {
            channel.queueUnbind("refused-locked.shop.dlq", "DLX", "refused-locked.shop");
            channel.queueDelete("refused-batch.shop.dlq");
            for (String function : functions) {
                String queue = "refused-" + function + ".shop";
                channel.queueDeclare(queue + ".dead-letters", true, false, false, null);
                own.effects.script(function, "a:1", tries -> Assert.state(false, "it never works"));

                own.context.getBean(RabbitTemplate.class).convertAndSend(queue, "a:1");

                eventually().until(() -> own.effects.tries(function, "a:1") > 0 && rabbit.messagesIn(queue) == 0);
                assertThat(channel.messageCount(queue + ".dead-letters"))
                        .as(function)
                        .isOne();
            }
        }
    }

    @Test
    void aDeadLetterHasTheHeadersThatTheBinderGivesIt() throws Exception {
        String order = newOrder();

        send("routed", "shipped", order);

        eventually().until(() -> isSettled("routed"));
        GetResponse dead = channel.basicGet(queueOf("routed") + ".dlq", true);
        assertThat(dead.getMessageCount()).isZero();
        Map<String, Object> headers = dead.getProps().getHeaders();
        assertThat(headers.get("x-original-exchange")).hasToString("contract-routed");
        assertThat(headers.get("x-original-routingKey")).hasToString("shipped");
        assertThat(headers.get("x-exception-stacktrace")).asString().contains("EarlyTransitionException");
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

    private List<String> bind(String functions) {
        List<String> settings = new ArrayList<>(List.of(
                "spring.cloud.function.definition=" + functions,
                "spring.cloud.stream.default-binder=rabbit",
                "spring.main.web-application-type=none",
                "spring.cloud.stream.default.group=shop",
                "spring.cloud.stream.default.consumer.back-off-initial-interval=10",
                "spring.rabbitmq.host=" + Loopback.HOST,
                "spring.rabbitmq.port=" + rabbit.port(),
                "lockonce.lock.backend=local",
                "lockonce.listener.stream.early-attempts=8",
                "logging.level.io.lockonce.support.messaging=off",
                "logging.level.org.springframework.integration=off"));
        for (String function : functions.split(";", -1)) {
            settings.add(BINDINGS + function + "-in-0.destination=" + function);
        }
        return settings;
    }
}
