package io.lockonce.listener;

import static io.lockonce.listener.App.eventually;
import static io.lockonce.listener.ListenerContract.KEY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.GetResponse;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.spring.DistributedLock;
import java.sql.SQLRecoverableException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.amqp.AmqpRejectAndDontRequeueException;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.batch.SimpleBatchingStrategy;
import org.springframework.amqp.rabbit.config.SimpleRabbitListenerContainerFactory;
import org.springframework.amqp.rabbit.config.SimpleRabbitListenerEndpoint;
import org.springframework.amqp.rabbit.connection.CachingConnectionFactory;
import org.springframework.amqp.rabbit.core.BatchingRabbitTemplate;
import org.springframework.amqp.rabbit.listener.RabbitListenerEndpointRegistry;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.Lifecycle;
import org.springframework.scheduling.concurrent.SimpleAsyncTaskScheduler;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** What RabbitMQ has beyond the contract. Unless a listener says otherwise, its container drops a failed message. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class RabbitCases {
    private static final String LISTS = "io.lockonce.listener.RabbitListeners#";

    private final Rabbit rabbit;
    private App app;
    private int keys;

    RabbitCases(Rabbit rabbit) {
        this.rabbit = rabbit;
    }

    @BeforeAll
    void start() throws Exception {
        for (List<String> queues : List.of(
                RabbitListeners.FORMS,
                RabbitListeners.DROPPING,
                RabbitListeners.BATCHES,
                RabbitListeners.EARLY,
                RabbitListeners.OTHERS)) {
            for (String queue : queues) {
                rabbit.channel.queueDeclare(queue, true, false, false, null);
            }
        }
        app = new App(
                App.inMemory(),
                rabbit.settings(
                        "lockonce.lock.backend=local",
                        "lockonce.lock.wait-time=10ms",
                        "lockonce.listener.rabbit.early-attempts=5",
                        "spring.rabbitmq.listener.simple.default-requeue-rejected=false"),
                RabbitListeners.class);
    }

    @AfterAll
    void stop() {
        if (app != null) {
            app.close();
        }
    }

    @ParameterizedTest
    @FieldSource(LISTS + "FORMS")
    void theBodyIsThePayload(String queue) throws Exception {
        assertSkipsADuplicateAndKeepsAConflict(queue);
    }

    @ParameterizedTest
    @FieldSource(LISTS + "DROPPING")
    void aConflictThatTheErrorHandlingWouldDropIsKept(String queue) throws Exception {
        assertSkipsADuplicateAndKeepsAConflict(queue);
    }

    @Test
    void aContainerThatIsRegisteredLaterFollowsTheRules() throws Exception {
        SimpleRabbitListenerEndpoint endpoint = new SimpleRabbitListenerEndpoint();
        endpoint.setId("late");
        endpoint.setQueueNames("late");
        endpoint.setMessageListener(app.context.getBean(RabbitListeners.Plain.class));
        SimpleRabbitListenerContainerFactory factory = new SimpleRabbitListenerContainerFactory();
        factory.setConnectionFactory(connections());
        factory.setDefaultRequeueRejected(false);
        factory.setReceiveTimeout(100L);

        registry().registerListenerContainer(endpoint, factory, true);

        assertSkipsADuplicateAndKeepsAConflict("late");
    }

    @Test
    void aDeadLetterSaysWhereItCameFromAndDoesNotExpire() throws Exception {
        String body = failing("header");
        rabbit.channel.queueBind("header", "amq.direct", "payments");

        rabbit.send("amq.direct", "payments", Rabbit.text().expiration("60000").deliveryMode(2), body);

        assertKept("header", body);
        List<GetResponse> kept = rabbit.take("header.dead-letters");
        assertThat(kept.get(kept.size() - 1).getProps()).satisfies(properties -> {
            assertThat(properties.getExpiration()).isNull();
            assertThat(properties.getDeliveryMode()).isEqualTo(2);
            assertThat(properties.getHeaders().get("lockonceRoutingKey")).hasToString("payments");
        });
    }

    @Test
    void aFailedMessageIsRequeuedWhereTheContainerDoesThat() throws Exception {
        String body = newOrder() + ":paid";
        app.effects.script("requeuing", body, tries -> failIf(tries < 3));

        rabbit.send("requeuing", body);

        assertDone("requeuing", body);
    }

    @Test
    void aMessageThatARecovererHasKeptIsNotKeptAgain() throws Exception {
        String body = failing("republishing");

        rabbit.send("republishing", body);

        eventually().until(() -> rabbit.bodiesIn("own").contains(body));
        assertDropped("republishing", body);
    }

    @Test
    void aListenerMayDiscardAMessage() throws Exception {
        String body = newOrder() + ":paid";
        app.effects.script("header", body, tries -> {
            throw new AmqpRejectAndDontRequeueException("not wanted");
        });

        rabbit.send("header", body);

        assertDropped("header", body);
    }

    @Test
    void aContainerWithNoAnnotatedListenerIsLeftAlone() throws Exception {
        String body = failing("unannotated");

        rabbit.send("unannotated", body);

        assertDropped("unannotated", body);
    }

    @Test
    void anAcknowledgementDoesNotCountIfTheCommitFails() throws Exception {
        String body = newOrder() + ":paid";
        app.effects.script(
                "manual",
                body,
                tries -> TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void beforeCommit(boolean readOnly) {
                        failIf(true);
                    }
                }));

        rabbit.send("manual", body);

        assertKept("manual", body);
    }

    @Test
    void aNackRollsBackAndTheMessageRunsAgain() throws Exception {
        String body = newOrder() + ":nack";

        rabbit.send("manual", body);

        assertDone("manual", body);
        assertThat(app.effects.tries("manual", body)).isEqualTo(2);
    }

    @Test
    void aRejectionRollsBackAndIsCarriedOut() throws Exception {
        String body = newOrder() + ":reject";

        rabbit.send("manual", body);

        assertDropped("manual", body);
    }

    @ParameterizedTest
    @FieldSource(LISTS + "BATCHES")
    void aBadMessageDoesNotTakeItsBatchWithIt(String queue) throws Exception {
        String first = newOrder() + ":paid";
        String bad = failing(queue);
        String last = newOrder() + ":paid";

        rabbit.send(queue, first, first, bad, last, last);

        assertKept(queue, bad);
        assertDone(queue, first);
        assertDone(queue, last);
    }

    @ParameterizedTest
    @ValueSource(strings = {"header", "batch"})
    void aBadMessageDoesNotTakeThosePackedWithIt(String queue) throws Exception {
        List<String> bodies = List.of(newOrder() + ":paid", failing(queue), newOrder() + ":paid");

        try (SimpleAsyncTaskScheduler timer = new SimpleAsyncTaskScheduler()) {
            BatchingRabbitTemplate packer =
                    new BatchingRabbitTemplate(connections(), new SimpleBatchingStrategy(3, 10_000, 60_000), timer);
            bodies.forEach(body -> packer.convertAndSend(queue, body, message -> {
                message.getMessageProperties().setMessageId(body);
                return message;
            }));
        }

        assertKept(queue, bodies.get(1));
        assertDone(queue, bodies.get(0));
        assertDone(queue, bodies.get(2));
    }

    @ParameterizedTest
    @FieldSource(LISTS + "EARLY")
    void earlyEventsGoBehindThoseThatHaveNotBeenFetched(String queue) throws Exception {
        List<String> orders = List.of(newOrder(), newOrder(), newOrder());

        for (String state : List.of(":shipped", ":paid")) {
            for (String order : orders) {
                rabbit.send(queue, order + state);
            }
        }

        for (String order : orders) {
            assertDone(queue, order + ":shipped");
        }
    }

    @ParameterizedTest
    @FieldSource(LISTS + "EARLY")
    void anEventThatStaysEarlyIsKeptWithNoDeadLetterExchange(String queue) throws Exception {
        String body = newOrder() + ":shipped";

        rabbit.send(queue, body);

        assertKept(queue, body);
    }

    @Test
    void anEarlyEventKeepsItsRoutingKeyAndReachesNoOtherQueue() throws Exception {
        String order = newOrder();
        rabbit.channel.queueBind("early", "amq.direct", "shipments");

        rabbit.send("amq.direct", "shipments", Rabbit.text().headers(Map.of("CC", List.of("out"))), order + ":shipped");
        rabbit.send("early", order + ":paid");

        assertDone("early", order + ":shipped");
        assertThat(app.effects.of("routing key")).endsWith("early", "shipments");
        assertThat(rabbit.bodiesIn("out")).doesNotContain(order + ":shipped");
    }

    @Test
    void aDuplicateGetsTheFirstReply() throws Exception {
        String body = newOrder() + ":paid";

        rabbit.send("", "reply", Rabbit.text().replyTo("replies"), body);
        rabbit.send("", "reply", Rabbit.text().replyTo("replies"), body);

        eventually().until(() -> rabbit.bodiesIn("replies").size() == 2);
        assertThat(rabbit.bodiesIn("replies")).containsOnly("receipt 1");
    }

    @Test
    void whatAFailedAttemptSentOnATransactedChannelIsRolledBack() throws Exception {
        String body = newOrder() + ":paid";
        app.effects.script("transacted", body, RabbitCases::failOnceInAnOutage);

        rabbit.send("transacted", body);

        assertDone("transacted", body);
        assertThat(rabbit.bodiesIn("out")).containsOnlyOnce(body);
    }

    @Test
    void aMessageThatWaitsGoesBackWhenItsContainerStops() throws Exception {
        Lifecycle container =
                (Lifecycle) app.context.getBean("busyGroup", List.class).get(0);

        assertSurvivesWhileWaiting(() -> {
            container.stop();
            container.start();
        });
    }

    /** RabbitMQ's consumer timeout also closes the channel, and requeues its messages. */
    @Test
    void aMessageStopsWaitingWhenItsChannelIsClosed() throws Exception {
        assertSurvivesWhileWaiting(() -> connections().resetConnection());
    }

    static class Forgetful {
        @RabbitListener(queues = "none", ackMode = "NONE")
        @DistributedLock(name = "none", key = KEY)
        void on(String body) {}
    }

    static class TransactedBatch {
        @Autowired
        void transact(SimpleRabbitListenerContainerFactory factory) {
            factory.setChannelTransacted(true);
            factory.setConsumerBatchEnabled(true);
        }

        @RabbitListener(queues = "none", batch = "true")
        @Idempotent(name = "none", key = "#bodies[0]")
        void on(List<String> bodies) {}
    }

    static class LockedBatch {
        @Autowired
        void batch(SimpleRabbitListenerContainerFactory factory) {
            factory.setConsumerBatchEnabled(true);
        }

        @RabbitListener(queues = "none", batch = "true")
        @DistributedLock(name = "none", key = "#bodies[0]")
        void on(List<String> bodies) {}
    }

    static class Asynchronous {
        @RabbitListener(queues = "none")
        @DistributedLock(name = "none", key = KEY)
        CompletableFuture<Void> on(String body) {
            return CompletableFuture.completedFuture(null);
        }
    }

    static Stream<Arguments> unsafe() {
        return Stream.of(
                Arguments.of(Forgetful.class, "acknowledge mode NONE"),
                Arguments.of(TransactedBatch.class, "a batch on a transacted channel"),
                Arguments.of(LockedBatch.class, "repeat the work that has committed"),
                Arguments.of(Asynchronous.class, "drops a message whose result fails"));
    }

    @ParameterizedTest
    @MethodSource("unsafe")
    void startUpRefusesWhatWouldLoseAMessage(Class<?> listener, String problem) {
        List<String> settings = rabbit.settings(
                "lockonce.lock.backend=local",
                "spring.rabbitmq.listener.simple.auto-startup=false",
                "spring.rabbitmq.listener.simple.default-requeue-rejected=false");

        assertThatThrownBy(() -> new App(App.inMemory(), settings, listener).close())
                .hasStackTraceContaining(problem);
    }

    private void assertSurvivesWhileWaiting(Runnable upset) throws Exception {
        String order = newOrder();
        String body = order + ":paid";
        try (LockHandle held = app.context.getBean(LockTemplate.class).acquire(LockRequest.of("busy:" + order))) {
            rabbit.send("busy", body);
            eventually().until(RabbitCases::aListenerIsWaiting);
            upset.run();
            eventually().until(() -> rabbit.channel.messageCount("busy") == 0 && aListenerIsWaiting());
        }

        assertDone("busy", body);
    }

    private static boolean aListenerIsWaiting() {
        return Thread.getAllStackTraces().values().stream()
                .flatMap(Stream::of)
                .anyMatch(frame -> frame.getClassName().endsWith("messaging.Pauses"));
    }

    private void assertSkipsADuplicateAndKeepsAConflict(String queue) throws Exception {
        String order = newOrder();

        rabbit.send(queue, order + ":paid", order + ":paid", order + ":other");

        assertKept(queue, order + ":other");
        assertDone(queue, order + ":paid");
    }

    private void assertDone(String queue, String body) throws Exception {
        awaitEmpty(queue);
        assertThat(rabbit.bodiesIn(queue + ".dead-letters")).doesNotContain(body);
        assertThat(app.effects.of(queue)).containsOnlyOnce(body);
    }

    private void assertKept(String queue, String body) throws Exception {
        eventually().until(() -> rabbit.bodiesIn(queue + ".dead-letters").contains(body));
        awaitEmpty(queue);
        assertThat(rabbit.bodiesIn(queue + ".dead-letters")).containsOnlyOnce(body);
        assertThat(app.effects.of(queue)).doesNotContain(body);
    }

    private void assertDropped(String queue, String body) throws Exception {
        awaitEmpty(queue);
        assertThat(app.effects.tries(queue, body)).isPositive();
        assertThat(rabbit.bodiesIn(queue + ".dead-letters")).doesNotContain(body);
    }

    private void awaitEmpty(String queue) {
        eventually().until(() -> rabbit.messagesIn(queue) == 0);
    }

    private String newOrder() {
        String id = "r" + ++keys;
        app.effects.jdbc.update("INSERT INTO orders (id, status) VALUES (?, 'created')", id);
        return id;
    }

    private String failing(String queue) {
        String body = newOrder() + ":paid";
        app.effects.script(queue, body, tries -> failIf(true));
        return body;
    }

    private static void failIf(boolean fails) {
        if (fails) {
            throw new IllegalArgumentException("the work fails");
        }
    }

    private static void failOnceInAnOutage(int tries) {
        if (tries == 1) {
            throw new IllegalStateException(new SQLRecoverableException("the database is down"));
        }
    }

    private CachingConnectionFactory connections() {
        return app.context.getBean(CachingConnectionFactory.class);
    }

    private RabbitListenerEndpointRegistry registry() {
        return app.context.getBean(RabbitListenerEndpointRegistry.class);
    }
}
