package io.lockonce.support.messaging.jms;

import io.lockonce.support.SetupException;
import io.lockonce.support.messaging.ListenerMethod;
import io.lockonce.support.messaging.Listeners;
import io.lockonce.support.messaging.Retries;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.jms.connection.JmsTransactionManager;
import org.springframework.jms.listener.AbstractMessageListenerContainer;
import org.springframework.jms.listener.AbstractPollingMessageListenerContainer;
import org.springframework.jms.listener.SessionAwareMessageListener;
import org.springframework.transaction.jta.JtaTransactionManager;

/**
 * A container with an annotated listener. This takes that listener's place, since only here are the message and its
 * session known, whatever parameters the method has.
 */
final class JmsContainer implements SessionAwareMessageListener<Message> {

    /** The one setting that has no public getter. */
    static final String TRANSACTION_MANAGER = "transactionManager";

    private static final Logger log = LoggerFactory.getLogger(JmsContainer.class);

    private final AbstractMessageListenerContainer container;
    private final List<JmsMethod> methods;
    private final String description;
    private final Listeners listeners;
    private final JmsListenerProperties properties;
    private final Object listener;
    private final @Nullable Object transactionManager;

    JmsContainer(AbstractMessageListenerContainer container, List<JmsMethod> methods, BeanFactory beans) {
        this.container = container;
        this.methods = methods;
        ListenerMethod first = methods.get(0).method();
        description = first.advised().describe(first.annotation());
        listeners = beans.getBean(Listeners.class);
        properties = beans.getBean(JmsListenerProperties.class);
        listener = Objects.requireNonNull(container.getMessageListener());
        transactionManager = container instanceof AbstractPollingMessageListenerContainer
                ? new DirectFieldAccessor(container).getPropertyValue(TRANSACTION_MANAGER)
                : null;
    }

    /**
     * Takes the listener's place in the container, which must not have been initialised.
     *
     * @throws SetupException if a message could be lost
     */
    void install() {
        if (!container.isSessionTransacted()
                && !acknowledgesByHand(container.getSessionAcknowledgeMode())
                && !(transactionManager instanceof JtaTransactionManager)) {
            log.info(
                    "{} gets CLIENT_ACKNOWLEDGE, since its container would consume a message that has failed.",
                    description);
            container.setSessionAcknowledgeMode(Session.CLIENT_ACKNOWLEDGE);
        }
        methods.forEach(each -> check(each.method()));
        container.setMessageListener(this);
    }

    private void check(ListenerMethod method) {
        for (Class<?> type : method.advised().method().getParameterTypes()) {
            boolean settles = Session.class.isAssignableFrom(type)
                    || (Message.class.isAssignableFrom(type) && !container.isSessionTransacted());
            if (settles && !JmsProxies.TYPES.contains(type)) {
                throw method.refuse(
                        "takes a " + type.getName() + ", through which it could acknowledge before the commit.",
                        "Declare the parameter as a jakarta.jms.Session, or as a message type from that package.");
            }
        }
        if (method.ordering() != null && isTransientSubscription()) {
            throw method.advised()
                    .refuse(
                            method.ordering(),
                            "listens to a topic with no durable subscription, so an early event would be dropped.",
                            "Listen to a queue, and have the broker fill that from the topic.");
        }
        if (method.ordering() != null && container.isPubSubDomain()) {
            log.warn(
                    "{} listens to a topic, so an early event is rolled back. Give the broker a redelivery delay, or"
                            + " the event becomes a dead letter before the one that it waits for is delivered.",
                    method.advised().describe(method.ordering()));
        }
    }

    /** Tells whether this is CLIENT_ACKNOWLEDGE, or a provider's own mode, which Spring treats alike. */
    static boolean acknowledgesByHand(int mode) {
        return mode != Session.SESSION_TRANSACTED
                && mode != Session.AUTO_ACKNOWLEDGE
                && mode != Session.DUPS_OK_ACKNOWLEDGE;
    }

    @Override
    public void onMessage(Message message, Session session) throws JMSException {
        new JmsDelivery(this, message, session).run();
    }

    @SuppressWarnings("unchecked") // The container makes the same call.
    void callListener(Message message, Session session) throws JMSException {
        if (listener instanceof SessionAwareMessageListener<?> aware) {
            ((SessionAwareMessageListener<Message>) aware).onMessage(message, session);
        } else {
            ((MessageListener) listener).onMessage(message);
        }
    }

    boolean calls(JmsMethod method) {
        return methods.contains(method);
    }

    Retries retries(BooleanSupplier stopping) {
        return listeners.retries(description, stopping);
    }

    int earlyAttempts() {
        return properties.earlyAttempts();
    }

    boolean isStopping() {
        return !container.isRunning();
    }

    /** Returns what the thread's session is bound under, for a {@code JmsTemplate} to find. */
    Object connectionFactory() {
        return Objects.requireNonNull(container.getConnectionFactory());
    }

    /** Tells whether the container's transaction covers more than its session. */
    boolean hasWiderTransaction() {
        return transactionManager != null && !(transactionManager instanceof JmsTransactionManager);
    }

    /** Tells whether this is a topic without a durable subscription, for which a broker need keep nothing. */
    boolean isTransientSubscription() {
        return container.isPubSubDomain() && !container.isSubscriptionDurable();
    }

    /** Returns the queue that the container reads, if a copy of the message that is sent there reaches nobody else. */
    @Nullable
    Queue ownQueueOf(Message message) throws JMSException {
        if (container.isPubSubDomain() || !(message.getJMSDestination() instanceof Queue queue)) {
            return null;
        }
        // The names differ for a wildcard, or for a queue that the broker fills from elsewhere.
        String read =
                container.getDestination() instanceof Queue own ? own.getQueueName() : container.getDestinationName();
        return queue.getQueueName().equals(read) ? queue : null;
    }
}
