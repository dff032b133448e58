package io.lockonce.listener;

import static io.lockonce.listener.ListenerContract.KEY;
import static io.lockonce.listener.ListenerContract.VALUE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.listener.App.Effects;
import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.lock.spring.OnTimeout;
import jakarta.jms.BytesMessage;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.util.Map;
import java.util.function.Consumer;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.config.DefaultJmsListenerContainerFactory;
import org.springframework.jms.connection.JmsTransactionManager;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.listener.SimpleMessageListenerContainer;
import org.springframework.jms.support.JmsHeaders;
import org.springframework.jms.support.JmsUtils;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.messaging.handler.annotation.Headers;
import org.springframework.transaction.annotation.Transactional;

/** Listeners in each form. A listener has its destination's name. */
@Import({JmsListeners.Factories.class, JmsListeners.Plain.class})
@Transactional
class JmsListeners {
    private static final String PROPERTY = "#message.getStringProperty('key')";

    @Autowired
    Effects effects;

    @Autowired
    ConnectionFactory connections;

    /** Reads the body as a listener would, from wherever its cursor is. */
    static String read(Message message) {
        try {
            if (message instanceof BytesMessage bytes) {
                byte[] body = new byte[100];
                return new String(body, 0, bytes.readBytes(body), UTF_8);
            } else if (message instanceof StreamMessage stream) {
                return stream.readString();
            } else if (message instanceof MapMessage map) {
                return map.getString("body");
            }
            return message instanceof ObjectMessage object
                    ? (String) object.getObject()
                    : ((TextMessage) message).getText();
        } catch (JMSException e) {
            throw JmsUtils.convertJmsAccessException(e);
        }
    }

    @JmsListener(destination = "messaging")
    @Idempotent(name = "messaging", key = "#message.payload.split(':')[0]")
    void messaging(org.springframework.messaging.Message<String> message) {
        effects.work("messaging", message.getPayload());
    }

    @JmsListener(destination = "text")
    @Idempotent(name = "text", key = PROPERTY)
    void text(TextMessage message) {
        effects.work("text", read(message));
    }

    @JmsListener(destination = "any")
    @Idempotent(name = "any", key = PROPERTY)
    void any(Message message) {
        effects.work("any", read(message));
    }

    @JmsListener(destination = "header")
    @Idempotent(name = "header", key = KEY)
    void header(String body, @Header(JmsHeaders.MESSAGE_ID) String id) {
        effects.work("header", body);
    }

    @JmsListener(destination = "keyed")
    @Idempotent(name = "keyed", key = "#key")
    void keyed(String body, @Header("key") String key) {
        effects.work("keyed", body);
    }

    @JmsListener(destination = "everything")
    @Idempotent(name = "everything", key = KEY)
    void everything(String body, Message raw, Session session, @Headers Map<String, ?> all) {
        effects.work("everything", body);
    }

    @JmsListener(destination = "auto", containerFactory = "auto")
    @Idempotent(name = "auto", key = KEY)
    void auto(String body) {
        effects.work("auto", body);
    }

    @JmsListener(destination = "manual", containerFactory = "manual")
    @Idempotent(name = "manual", key = PROPERTY)
    void manual(TextMessage message, Session session) throws JMSException {
        if (read(message).endsWith("again") && !message.getJMSRedelivered()) {
            session.recover();
        } else {
            message.acknowledge();
        }
        effects.work("manual", read(message));
    }

    @JmsListener(destination = "committing")
    @Idempotent(name = "committing", key = PROPERTY)
    void committing(TextMessage message, Session session) throws JMSException {
        if (read(message).endsWith("again") && !message.getJMSRedelivered()) {
            session.rollback();
        } else {
            session.commit();
        }
        effects.work("committing", read(message));
    }

    @JmsListener(destination = "session-sends")
    @Idempotent(name = "session-sends", key = KEY)
    void sessionSends(String body, Session session) throws JMSException {
        session.createProducer(session.createQueue("session-sends.out")).send(session.createTextMessage(body));
        effects.work("session-sends", body);
    }

    @JmsListener(destination = "template-sends", containerFactory = "managed")
    @Idempotent(name = "template-sends", key = KEY)
    void templateSends(String body) {
        new JmsTemplate(connections).convertAndSend("template-sends.out", body);
        effects.work("template-sends", body);
    }

    @JmsListener(destination = "managed", containerFactory = "managed")
    @Idempotent(name = "managed", key = KEY)
    void managed(String body, @Header(JmsHeaders.MESSAGE_ID) String id) {
        effects.work("managed", body);
    }

    @JmsListener(destination = "early")
    @IdempotentTransition(machine = "order", id = PROPERTY, to = "#body.split(':')[1]")
    void early(Message message, @Header("body") String body) {
        effects.work("early", read(message));
    }

    @JmsListener(destination = "manual-early", containerFactory = "manual")
    @IdempotentTransition(machine = "order", id = KEY, to = VALUE, onSkip = "null")
    String manualEarly(String body, Message message) throws JMSException {
        effects.work("manual-early", body);
        message.acknowledge();
        return message.getJMSReplyTo() == null ? null : body;
    }

    @JmsListener(destination = "reply")
    @Idempotent(name = "reply", key = KEY)
    String reply(String body) {
        return "receipt " + effects.add("reply", body);
    }

    @JmsListener(id = "busy", destination = "busy", containerFactory = "auto")
    @DistributedLock(name = "busy", key = KEY)
    void busy(String body) {
        effects.work("busy", body);
    }

    @JmsListener(destination = "skipping", containerFactory = "manual")
    @DistributedLock(name = "skipping", key = KEY, onTimeout = OnTimeout.SKIP)
    void skipping(String body) {}

    @JmsListener(destination = "logging", containerFactory = "logging")
    @Idempotent(name = "logging", key = "#number")
    void logging(Integer number) {}

    @JmsListener(destination = "topic", containerFactory = "topics")
    @Idempotent(name = "topic", key = KEY)
    void topic(String body) {
        effects.work("topic", body);
    }

    @JmsListener(destination = "unannotated", containerFactory = "auto")
    void unannotated(String body) {
        effects.work("unannotated", body);
    }

    static class Plain implements MessageListener {
        @Autowired
        Effects effects;

        @Override
        @Idempotent(name = "bean", key = PROPERTY)
        public void onMessage(Message message) {
            effects.work("bean", read(message));
        }
    }

    static class Factories {
        @Autowired
        ConnectionFactory connections;

        private DefaultJmsListenerContainerFactory factory(Consumer<DefaultJmsListenerContainerFactory> settings) {
            DefaultJmsListenerContainerFactory factory = new DefaultJmsListenerContainerFactory();
            factory.setConnectionFactory(connections);
            factory.setReceiveTimeout(100L);
            settings.accept(factory);
            return factory;
        }

        /** Spring's own default, which acknowledges a message before the listener runs. */
        @Bean
        DefaultJmsListenerContainerFactory auto() {
            return factory(each -> {});
        }

        @Bean
        DefaultJmsListenerContainerFactory logging() {
            return factory(each -> each.setErrorHandler(failure -> {}));
        }

        @Bean
        DefaultJmsListenerContainerFactory manual() {
            return factory(each -> {
                each.setSessionAcknowledgeMode(Session.CLIENT_ACKNOWLEDGE);
                each.setAcknowledgeAfterListener(false);
            });
        }

        @Bean
        DefaultJmsListenerContainerFactory managed() {
            return factory(each -> each.setTransactionManager(new JmsTransactionManager(connections)));
        }

        @Bean
        DefaultJmsListenerContainerFactory topics() {
            return factory(each -> each.setPubSubDomain(true));
        }

        @Bean
        SimpleMessageListenerContainer container(Plain listener) {
            SimpleMessageListenerContainer container = new SimpleMessageListenerContainer();
            container.setConnectionFactory(connections);
            container.setDestinationName("bean");
            container.setMessageListener(listener);
            return container;
        }
    }
}
