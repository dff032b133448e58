package io.lockonce.listener;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.activemq.artemis.api.core.QueueConfiguration;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.config.Configuration;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.ActiveMQServers;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;
import org.springframework.jms.connection.CachingConnectionFactory;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.core.MessageCreator;

/** A broker in this JVM, with no socket. It redelivers at once, as by default, but gives up sooner. */
final class Artemis implements AutoCloseable {
    private static final String URL = "vm://0";
    private static final String DEAD = "DLQ";

    private final ActiveMQServer server;
    private final CachingConnectionFactory connections =
            new CachingConnectionFactory(new ActiveMQConnectionFactory(URL));
    private final Map<String, List<String>> deadLetters = new ConcurrentHashMap<>();
    final JmsTemplate client = new JmsTemplate(connections);

    Artemis(Path directory) throws Exception {
        Configuration settings = new ConfigurationImpl()
                .setPersistenceEnabled(false)
                .setSecurityEnabled(false)
                .setJMXManagementEnabled(false)
                .addAcceptorConfiguration("jvm", URL)
                .addQueueConfiguration(QueueConfiguration.of(DEAD).setRoutingType(RoutingType.ANYCAST))
                .addAddressSetting(
                        "#",
                        new AddressSettings()
                                .setDeadLetterAddress(SimpleString.of(DEAD))
                                .setMaxDeliveryAttempts(ListenerContract.DELIVERIES)
                                .setAutoDeleteQueues(false));
        settings.setBrokerInstance(directory.toFile());
        server = ActiveMQServers.newActiveMQServer(settings, false);
        server.start();
        client.setReceiveTimeout(JmsTemplate.RECEIVE_TIMEOUT_NO_WAIT);
    }

    /** Returns the settings that connect an application, with these others. */
    static List<String> settings(String... others) {
        List<String> all = new ArrayList<>(List.of(others));
        all.addAll(List.of(
                "spring.artemis.mode=native",
                "spring.artemis.embedded.enabled=false",
                "spring.artemis.broker-url=" + URL,
                "spring.jms.listener.receive-timeout=100ms",
                "lockonce.listener.jms.early-attempts=5",
                "logging.level.org.apache.activemq=error",
                "logging.level.org.springframework.jms=off"));
        return all;
    }

    void send(String queue, String... bodies) {
        for (String body : bodies) {
            send(queue, body, session -> session.createTextMessage(body));
        }
    }

    /** Sends a message that also has its body, and the key in that, as properties. */
    void send(String queue, String body, MessageCreator creator) {
        client.send(queue, session -> label(creator.createMessage(session), body));
    }

    static Message label(Message message, String body) throws JMSException {
        message.setStringProperty("body", body);
        message.setStringProperty("key", body.split(":")[0]);
        return message;
    }

    /** Counts those that are not acknowledged too. */
    long messagesIn(String queue) {
        return server.locateQueue(queue).getMessageCount();
    }

    boolean hasSubscriber(String topic) throws Exception {
        return !server.getPostOffice()
                .listQueuesForAddress(SimpleString.of(topic))
                .isEmpty();
    }

    /** Returns all the dead letters so far from a queue or topic. */
    List<String> deadLetters(String address) throws JMSException {
        for (Message next; (next = client.receive(DEAD)) != null; ) {
            lettersOf(next.getStringProperty("_AMQ_ORIG_ADDRESS")).add(next.getStringProperty("body"));
        }
        return lettersOf(address);
    }

    private List<String> lettersOf(String address) {
        return deadLetters.computeIfAbsent(address, first -> new CopyOnWriteArrayList<>());
    }

    @Override
    @SuppressWarnings("try")
    public void close() throws Exception {
        connections.destroy();
        server.stop();
    }
}
