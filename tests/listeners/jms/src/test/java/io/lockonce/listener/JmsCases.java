package io.lockonce.listener;

import static io.lockonce.listener.App.eventually;
import static io.lockonce.listener.ListenerContract.DELIVERIES;
import static io.lockonce.listener.ListenerContract.KEY;
import static io.lockonce.listener.ListenerContract.VALUE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.listener.App.Effects;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.spring.DistributedLock;
import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.activemq.artemis.jms.client.ActiveMQTextMessage;
import org.apache.activemq.artemis.jms.client.ActiveMQTopic;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.config.DefaultJmsListenerContainerFactory;
import org.springframework.jms.config.JmsListenerEndpointRegistry;
import org.springframework.jms.config.SimpleJmsListenerEndpoint;
import org.springframework.jms.listener.MessageListenerContainer;
import org.springframework.transaction.annotation.Transactional;

/** What JMS has beyond the contract. */
abstract class JmsCases extends QueueCases {
    private final Artemis artemis;

    enum Body {
        TEXT,
        BYTES,
        MAP,
        STREAM,
        OBJECT;

        Message of(String body, Session session) throws JMSException {
            Message message = switch (this) {
                case TEXT -> session.createTextMessage(body);
                case BYTES -> session.createBytesMessage();
                case MAP -> session.createMapMessage();
                case STREAM -> session.createStreamMessage();
                case OBJECT -> session.createObjectMessage(body);
            };
            if (message instanceof BytesMessage bytes) {
                bytes.writeBytes(body.getBytes(UTF_8));
            } else if (message instanceof MapMessage map) {
                map.setString("body", body);
            } else if (message instanceof StreamMessage stream) {
                stream.writeString(body);
            }
            return message;
        }
    }

    JmsCases(Artemis artemis) {
        this.artemis = artemis;
    }

    @BeforeAll
    void start() {
        app = new App(App.inMemory(), settings(), JmsListeners.class);
    }

    static class Alone {
        @Autowired
        Effects effects;

        @JmsListener(destination = "alone")
        @JmsListener(destination = FailingStart.NAME)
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
        List<String> all = Artemis.settings(others);
        all.addAll(List.of("lockonce.lock.backend=local", "lockonce.lock.wait-time=10ms"));
        return all;
    }

    @Override
    void send(String queue, String... bodies) {
        artemis.send(queue, bodies);
    }

    @Override
    List<String> deadLetters(String queue) throws Exception {
        return artemis.deadLetters(queue);
    }

    @Override
    long messagesIn(String queue) {
        return artemis.messagesIn(queue);
    }

    @ParameterizedTest
    @ValueSource(strings = {"messaging", "text", "header", "everything", "bean", "auto", "manual", "managed"})
    void theBodyIsThePayload(String queue) throws Exception {
        assertSkipsADuplicateAndKeepsAConflict(queue, queue, Body.TEXT);
    }

    @ParameterizedTest
    @EnumSource
    void everyKindOfBodyIsCompared(Body kind) throws Exception {
        assertSkipsADuplicateAndKeepsAConflict("any", "any", kind);
    }

    @Test
    void anUnreadableMessageThatTheErrorHandlerSwallowsIsKept() throws Exception {
        send("logging", "no:number");

        assertKept("logging", "no:number");
    }

    @Test
    void aMessageThatGivesUpOnItsLockIsAcknowledged() throws Exception {
        try (LockHandle held = app.context.getBean(LockTemplate.class).acquire(LockRequest.of("skipping:a"))) {
            send("skipping", "a:paid");

            eventually().until(() -> messagesIn("skipping") == 0);
        }

        assertThat(deadLetters("skipping")).isEmpty();
    }

    @Test
    void aContainerThatIsRegisteredLaterFollowsTheRules() throws Exception {
        SimpleJmsListenerEndpoint endpoint = new SimpleJmsListenerEndpoint();
        endpoint.setId("late");
        endpoint.setDestination("late");
        endpoint.setMessageListener(app.context.getBean(JmsListeners.Plain.class));

        registry()
                .registerListenerContainer(
                        endpoint, app.context.getBean("auto", DefaultJmsListenerContainerFactory.class), true);

        assertSkipsADuplicateAndKeepsAConflict("late", "bean", Body.TEXT);
    }

    @ParameterizedTest
    @EnumSource(names = {"BYTES", "STREAM"})
    void aMessageThatIsTriedAgainIsReadFromItsStart(Body kind) throws Exception {
        String body = newOrder() + ":paid";
        app.effects.script("any", body, outage(1));

        send("any", kind, body);

        assertDone("any", body);
    }

    @ParameterizedTest
    @ValueSource(strings = {"everything", "bean", "auto", "manual", "managed"})
    void anOutageUsesUpNoDelivery(String queue) throws Exception {
        String body = newOrder() + ":paid";
        app.effects.script(queue, body, outage(DELIVERIES));

        artemis.send(queue, body);

        assertDone(queue, body);
    }

    @ParameterizedTest
    @ValueSource(strings = {"session-sends", "template-sends"})
    void whatAFailedAttemptSentInTheSessionIsRolledBack(String queue) throws Exception {
        String body = newOrder() + ":paid";
        app.effects.script(queue, body, outage(1));

        artemis.send(queue, body);

        assertDone(queue, body);
        assertThat(artemis.messagesIn(queue + ".out")).isOne();
    }

    @ParameterizedTest
    @ValueSource(strings = {"manual", "committing"})
    void anAcknowledgementDoesNotCountIfTheWorkThenFails(String queue) throws Exception {
        String body = newOrder() + ":paid";
        app.effects.script(queue, body, failures(Integer.MAX_VALUE));

        artemis.send(queue, body);

        eventually().until(() -> artemis.deadLetters(queue).contains(body));
        assertThat(app.effects.of(queue)).doesNotContain(body);
        assertThat(app.effects.tries(queue, body)).isEqualTo(DELIVERIES);
    }

    @ParameterizedTest
    @ValueSource(strings = {"manual", "committing"})
    void askingForTheMessageAgainRollsTheWorkBack(String queue) throws Exception {
        String body = newOrder() + ":again";

        artemis.send(queue, body);

        assertDone(queue, body);
        assertThat(app.effects.tries(queue, body)).isEqualTo(2);
    }

    @ParameterizedTest
    @EnumSource
    void anEarlyEventOfAnyKindComesAgain(Body kind) throws Exception {
        String order = newOrder();

        artemis.send("early", order + ":shipped", session -> {
            Message message = kind.of(order + ":shipped", session);
            // Artemis drops a second message with the same value.
            message.setStringProperty("_AMQ_DUPL_ID", order);
            return message;
        });
        send("early", kind, order + ":paid");

        assertDone("early", order + ":shipped");
    }

    @Test
    void theReplyToAnEarlyEventNamesTheRequest() throws Exception {
        String order = newOrder();
        AtomicReference<Message> request = new AtomicReference<>();

        artemis.send("manual-early", order + ":shipped", session -> {
            request.set(session.createTextMessage(order + ":shipped"));
            request.get().setJMSReplyTo(session.createQueue("early-replies"));
            return request.get();
        });
        artemis.send("manual-early", order + ":paid");

        assertDone("manual-early", order + ":shipped");
        assertThat(receive("early-replies").getJMSCorrelationID())
                .isEqualTo(request.get().getJMSMessageID());
    }

    @Test
    void aDuplicateGetsTheFirstReply() {
        String body = newOrder() + ":paid";

        for (int i = 0; i < 2; i++) {
            artemis.send("reply", body, session -> {
                Message request = session.createTextMessage(body);
                request.setJMSReplyTo(session.createQueue("replies"));
                return request;
            });
            assertThat(JmsListeners.read(receive("replies"))).isEqualTo("receipt 1");
        }
    }

    @Test
    void aTopicWithNoDurableSubscriptionKeepsAFailedMessageInPlace() throws Exception {
        String body = newOrder() + ":paid";
        app.effects.script("topic", body, failures(DELIVERIES));
        eventually().until(() -> artemis.hasSubscriber("topic"));

        artemis.client.send(
                new ActiveMQTopic("topic"), session -> Artemis.label(session.createTextMessage(body), body));

        eventually()
                .until(() -> app.effects.of("topic").contains(body)
                        || artemis.deadLetters("topic").contains(body));
        assertThat(app.effects.of("topic")).containsOnlyOnce(body);
    }

    @Test
    void aMessageThatWaitsGoesBackWhenItsContainerStops() throws Exception {
        String order = newOrder();
        MessageListenerContainer container = registry().getListenerContainer("busy");

        try (LockHandle held = app.context.getBean(LockTemplate.class).acquire(LockRequest.of("busy:" + order))) {
            artemis.send("busy", order + ":paid");
            eventually().until(FailingStart::aListenerIsWaiting);
            container.stop();
            eventually().until(() -> !FailingStart.aListenerIsWaiting());
        }
        container.start();

        assertDone("busy", order + ":paid");
    }

    @Test
    void aContainerWithNoAnnotatedListenerIsLeftAlone() throws Exception {
        String body = newOrder() + ":paid";
        String next = newOrder() + ":paid";
        app.effects.script("unannotated", body, failures(1));

        artemis.send("unannotated", body, next);

        eventually().until(() -> app.effects.of("unannotated").contains(next));
        assertThat(app.effects.tries("unannotated", body)).isOne();
    }

    static class EarlyOnATopic {
        @JmsListener(destination = "none")
        @IdempotentTransition(machine = "order", id = KEY, to = VALUE)
        void on(String body) {}
    }

    static class ProvidersMessage {
        @JmsListener(destination = "none")
        @Idempotent(name = "none", key = "#message.text")
        void on(ActiveMQTextMessage message) {}
    }

    static Stream<Arguments> unsafe() {
        return Stream.of(
                Arguments.of(EarlyOnATopic.class, "spring.jms.pub-sub-domain=true", "no durable subscription"),
                Arguments.of(
                        ProvidersMessage.class,
                        "spring.jms.listener.session.transacted=false",
                        "could acknowledge before the commit"));
    }

    @ParameterizedTest
    @MethodSource("unsafe")
    void startUpRefusesWhatWouldLoseAMessage(Class<?> listener, String setting, String problem) {
        assertThatThrownBy(() -> new App(App.inMemory(), settings(setting), listener).close())
                .hasStackTraceContaining(problem);
    }

    private void assertSkipsADuplicateAndKeepsAConflict(String queue, String listener, Body kind) throws Exception {
        String order = newOrder();

        for (String value : List.of(":paid", ":paid", ":other")) {
            send(queue, kind, order + value);
        }

        eventually().until(() -> artemis.deadLetters(queue).contains(order + ":other"));
        eventually().until(() -> artemis.messagesIn(queue) == 0);
        assertThat(artemis.deadLetters(queue)).doesNotContain(order + ":paid");
        assertThat(app.effects.of(listener)).containsOnlyOnce(order + ":paid").doesNotContain(order + ":other");
    }

    private void send(String queue, Body kind, String body) {
        artemis.send(queue, body, session -> kind.of(body, session));
    }

    private Message receive(String queue) {
        return eventually().until(() -> artemis.client.receive(queue), Objects::nonNull);
    }

    private JmsListenerEndpointRegistry registry() {
        return app.context.getBean(JmsListenerEndpointRegistry.class);
    }
}
