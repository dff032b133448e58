package io.lockonce.listener;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.listener.faults.BrokerUnderTest;
import io.lockonce.listener.faults.Event;
import io.lockonce.listener.faults.Ledger;
import io.lockonce.test.server.Loopback;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSProducer;
import jakarta.jms.Queue;
import java.nio.file.Path;
import java.util.List;
import org.apache.activemq.artemis.api.core.QueueConfiguration;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.config.Configuration;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.ActiveMQServers;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.jms.annotation.JmsListener;

/**
 * JMS's part of {@code scripts/broker-fault-test}. Unlike {@link Artemis}, this broker has a socket, and gives a
 * message its default of ten attempts.
 */
public final class JmsFaults implements BrokerUnderTest {
    private static final String DEAD = "DLQ";

    private final String url = "tcp://" + Loopback.HOST + ":" + Loopback.freePort();
    private final ActiveMQServer server;

    static class Listeners {
        @Autowired
        Ledger ledger;

        @JmsListener(destination = PAYMENTS)
        @Idempotent(name = "book-payment", key = "#payment.id")
        public void pay(Event payment) {
            ledger.book(payment);
        }

        @JmsListener(destination = NOTICES)
        @IdempotentTransition(machine = "order", id = "#notice.id", to = "#notice.value")
        public void advance(Event notice) {
            ledger.book(notice);
        }

        @JmsListener(destination = BY_HAND)
        public void payByHand(Event payment) {
            ledger.bookOnce(payment);
        }
    }

    public JmsFaults(Path directory) throws Exception {
        // The audit log has several lines for each message.
        LoggingSystem.get(getClass().getClassLoader()).setLogLevel("org.apache.activemq.audit", LogLevel.OFF);
        Configuration settings = new ConfigurationImpl()
                .setPersistenceEnabled(false)
                .setSecurityEnabled(false)
                .setJMXManagementEnabled(false)
                .addAcceptorConfiguration("tcp", url)
                .addAddressSetting("#", new AddressSettings().setDeadLetterAddress(SimpleString.of(DEAD)));
        for (String queue : List.of(PAYMENTS, NOTICES, BY_HAND, DEAD)) {
            settings.addQueueConfiguration(QueueConfiguration.of(queue).setRoutingType(RoutingType.ANYCAST));
        }
        settings.setBrokerInstance(directory.toFile());
        server = ActiveMQServers.newActiveMQServer(settings, false);
        server.start();
    }

    @Override
    public List<Class<?>> listeners() {
        return List.of(Listeners.class);
    }

    @Override
    public List<String> settings() {
        return List.of(
                "spring.artemis.mode=native",
                "spring.artemis.embedded.enabled=false",
                "spring.artemis.broker-url=" + url,
                "spring.jms.listener.min-concurrency=" + CONCURRENCY,
                "spring.jms.listener.max-concurrency=" + CONCURRENCY);
    }

    @Override
    public void send(String destination, List<Event> messages) {
        try (ActiveMQConnectionFactory connections = new ActiveMQConnectionFactory(url);
                JMSContext session = connections.createContext(JMSContext.SESSION_TRANSACTED)) {
            JMSProducer producer = session.createProducer();
            Queue queue = session.createQueue(destination);
            messages.forEach(event -> producer.send(queue, event.json()));
            session.commit();
        }
    }

    @Override
    public long remaining() {
        return DESTINATIONS.stream()
                .mapToLong(queue -> server.locateQueue(queue).getMessageCount())
                .sum();
    }

    @Override
    public long deadLetters() {
        return server.locateQueue(DEAD).getMessageCount();
    }
}
