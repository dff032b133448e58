package io.lockonce.listener;

import static io.lockonce.listener.App.eventually;
import static io.lockonce.listener.ListenerContract.KEY;
import static io.lockonce.listener.ListenerContract.VALUE;
import static io.lockonce.listener.RabbitListeners.SEAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.GetResponse;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.idempotent.MissingRowException;
import io.lockonce.listener.App.Effects;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.spring.DistributedLock;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.amqp.AmqpRejectAndDontRequeueException;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.config.SimpleRabbitListenerContainerFactory;
import org.springframework.amqp.rabbit.config.SimpleRabbitListenerEndpoint;
import org.springframework.amqp.rabbit.connection.CachingConnectionFactory;
import org.springframework.amqp.rabbit.listener.RabbitListenerEndpointRegistry;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.Lifecycle;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** What RabbitMQ has beyond the contract. Unless a listener says otherwise, its container drops a failed message. */
abstract class RabbitCases extends QueueCases {
    static final String LISTS = "io.lockonce.listener.RabbitListeners#";

    final Rabbit rabbit;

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
                RabbitListeners.OTHERS,
                RabbitBatchListeners.QUEUES)) {
            for (String queue : queues) {
                rabbit.channel.queueDeclare(queue, true, false, false, null);
            }
        }
        rabbit.channel.queueDeclare("stream", true, false, false, Map.of("x-queue-type", "stream"));
        app = new App(App.inMemory(), settings(), RabbitListeners.class, RabbitBatchListeners.class);
    }

    static class Alone {
        @Autowired
        Effects effects;

        @RabbitListener(queues = {"alone", FailingStart.NAME})
        @DistributedLock(name = "alone", key = KEY)
        @Transactional
        void on(String body) {
            effects.work(body.equals(FailingStart.NAME) ? body : "alone", body);
        }
    }

    @Override
    Class<?> lockedListener() {
        return Alone.class;
    }

    @Override
    List<String> settings(String... others) {
        List<String> all = rabbit.settings(
                "lockonce.lock.backend=local",
                "lockonce.lock.wait-time=10ms",
                "lockonce.listener.rabbit.early-attempts=5",
                "spring.rabbitmq.listener.simple.default-requeue-rejected=false");
        all.addAll(List.of(others));
        return all;
    }

    @Override
    void send(String queue, String... bodies) throws Exception {
        rabbit.send(queue, bodies);
    }

    @Override
    List<String> deadLetters(String queue) throws Exception {
        return rabbit.bodiesIn(queue + ".dead-letters");
    }

    @Override
    long messagesIn(String queue) {
        return rabbit.messagesIn(queue);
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
        app.effects.script("requeuing", body, failures(2));

        rabbit.send("requeuing", body);

        assertDone("requeuing", body);
        // A consumer that restarts gives back all that it has prefetched, and a quorum queue counts that.
        assertThat(app.effects.tries("consumer", app.effects.of("consumer").get(0)))
                .isEqualTo(3);
    }

    @Test
    void aMessageThatARecovererHasKeptIsNotKeptAgain() throws Exception {
        String body = failing("republishing");

        rabbit.send("republishing", body);

        eventually().until(() -> rabbit.bodiesIn("own").contains(body));
        assertDropped("republishing", body);
    }

    @Test
    void theRetriesOfAListenerThatReturnsAPrimitiveHearOfNoOutage() throws Exception {
        String body = newOrder() + ":paid";
        app.effects.script("primitive", body, outage(ListenerContract.DELIVERIES + 1));

        send("primitive", body);

        assertDone("primitive", body);
        assertThat(rabbit.bodiesIn("own")).doesNotContain(body);
        eventually().until(() -> rabbit.take("primitive-replies").size() == 1);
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
                        throw new IllegalArgumentException("the commit fails");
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
    @ValueSource(strings = {"logging", "swallowing", "recovering", "handler"})
    void anUnreadableMessageThatTheErrorHandlingSwallowsIsKept(String queue) throws Exception {
        String body = newOrder() + ":paid";

        sendUnreadable(queue, body);

        assertKept(queue, body);
    }

    @Test
    void aMessageForAHandlerWithNoAnnotationIsNoDeadLetter() throws Exception {
        rabbit.send("", "handler", Rabbit.text().contentType("application/octet-stream"), "bytes");

        assertDone("handler", "bytes");
    }

    @ParameterizedTest
    @CsvSource({"skipping,paid,0", "fallback,paid,1", "fallback,ack,1", "fallback,nack,2", "fallback,later,1"})
    void aMessageThatGivesUpOnItsLockIsAcknowledged(String queue, String value, int fallbacks) throws Exception {
        String order = newOrder();
        try (LockHandle held = app.context.getBean(LockTemplate.class).acquire(LockRequest.of("taken:" + order))) {
            send(queue, order + ":" + value);

            eventually().until(() -> messagesIn(queue) == 0);
        }

        assertThat(app.effects.tries(queue, order + ":" + value)).isEqualTo(fallbacks);
        if (value.equals("later")) {
            assertThat(app.context.getBean(RabbitListeners.class).leftForLater().call())
                    .isZero();
        }
        assertThat(deadLetters(queue)).isEmpty();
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
    void aCopyOfAnEarlyEventIsOfWhatArrivedBeforeThePostProcessors() throws Exception {
        String order = newOrder();
        String stuck = SEAL + newOrder() + ":shipped";

        send("sealed", stuck, SEAL + order + ":shipped", SEAL + order + ":paid");

        assertKept("sealed", stuck);
        assertDone("sealed", order + ":shipped");
    }

    @Test
    void anEarlyEventFromAStreamIsKept() throws Exception {
        String order = newOrder();

        send("stream", order + ":shipped", order + ":paid");

        eventually().until(() -> app.effects.of("stream").contains(order + ":paid"));
        assertThat(deadLetters("stream")).containsExactly(order + ":shipped");
    }

    @Test
    void whatWasSentForAnEarlyEventOnATransactedChannelIsRolledBack() throws Exception {
        String body = newOrder() + ":paid";
        app.effects.script("transacted", body, tries -> {
            throw new MissingRowException("A service that the listener calls has found no row.");
        });

        send("transacted", body);

        assertKept("transacted", body);
        assertThat(app.effects.tries("transacted", body)).isEqualTo(5);
        assertThat(rabbit.bodiesIn("out")).doesNotContain(body);
    }

    static class Narrow {
        @Autowired
        Effects effects;

        @RabbitListener(queues = "${queue:narrow}")
        @IdempotentTransition(machine = "order", id = KEY, to = VALUE)
        void on(String body) {
            effects.work("narrow", body);
        }
    }

    private App startAs(String user, String... others) {
        List<String> settings = settings(others);
        settings.addAll(List.of("spring.rabbitmq.username=" + user, "spring.rabbitmq.listener.simple.prefetch=1"));
        return new App(App.inMemory(), settings, Narrow.class);
    }

    @Test
    void startUpRefusesAUserWhoCouldOnlyRequeueAnEarlyEvent() {
        assertThatThrownBy(() -> startAs("reader").close()).hasMessageContaining("write to amq.default");
    }

    @Test
    void anEarlyEventThatItsUserCannotCopyGoesToTheDeadLetterExchange() throws Exception {
        rabbit.channel.queueDeclare("narrow-kept", true, false, false, Map.of("x-dead-letter-exchange", "amq.fanout"));
        rabbit.channel.queueBind("narrow-kept.dead-letters", "amq.fanout", "");
        try (App reader =
                startAs("reader", "queue=narrow-kept", "lockonce.listener.rabbit.dead-letter-exchange=amq.fanout")) {
            String body = newOrder(reader) + ":shipped";

            send("narrow-kept", body);

            assertKept("narrow-kept", body);
        }
    }

    @Test
    void anEarlyEventThatCannotBecomeADeadLetterBlocksNoOther() throws Exception {
        try (App writer = startAs("writer", "lockonce.listener.rabbit.early-attempts=1")) {
            String order = newOrder(writer);

            send("narrow", order + ":shipped", order + ":paid");

            eventually().until(() -> writer.effects.of("narrow").contains(order + ":shipped"));
        }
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
        app.effects.script("transacted", body, outage(1));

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

    @ParameterizedTest
    @MethodSource("io.lockonce.listener.UnsafeListeners#all")
    void startUpRefusesWhatWouldLoseAMessage(Class<?> listener, String problem) {
        List<String> settings = settings("spring.rabbitmq.listener.simple.auto-startup=false");

        assertThatThrownBy(() -> new App(App.inMemory(), settings, listener).close())
                .hasStackTraceContaining(problem);
    }

    private void assertSurvivesWhileWaiting(Runnable upset) throws Exception {
        String order = newOrder();
        String body = order + ":paid";
        try (LockHandle held = app.context.getBean(LockTemplate.class).acquire(LockRequest.of("busy:" + order))) {
            rabbit.send("busy", body);
            eventually().until(FailingStart::aListenerIsWaiting);
            upset.run();
            eventually().until(() -> rabbit.channel.messageCount("busy") == 0 && FailingStart.aListenerIsWaiting());
        }

        assertDone("busy", body);
    }

    private void assertSkipsADuplicateAndKeepsAConflict(String queue) throws Exception {
        String order = newOrder();

        rabbit.send(queue, order + ":paid", order + ":paid", order + ":other");

        assertKept(queue, order + ":other");
        assertDone(queue, order + ":paid");
    }

    private void assertDropped(String queue, String body) throws Exception {
        eventually().until(() -> messagesIn(queue) == 0);
        assertThat(app.effects.tries(queue, body)).isPositive();
        assertThat(rabbit.bodiesIn(queue + ".dead-letters")).doesNotContain(body);
    }

    /** Sends text in a character set that does not exist. */
    void sendUnreadable(String queue, String body) throws Exception {
        rabbit.send("", queue, Rabbit.text().contentEncoding("unknown"), body);
    }

    String failing(String queue) {
        String body = newOrder() + ":paid";
        app.effects.script(queue, body, failures(Integer.MAX_VALUE));
        return body;
    }

    CachingConnectionFactory connections() {
        return app.context.getBean(CachingConnectionFactory.class);
    }

    private RabbitListenerEndpointRegistry registry() {
        return app.context.getBean(RabbitListenerEndpointRegistry.class);
    }
}
