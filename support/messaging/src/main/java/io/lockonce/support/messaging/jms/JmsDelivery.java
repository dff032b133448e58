package io.lockonce.support.messaging.jms;

import io.lockonce.support.messaging.Attempt;
import io.lockonce.support.messaging.Delivery;
import io.lockonce.support.messaging.EarlyRetry;
import io.lockonce.support.messaging.FailureKind;
import io.lockonce.support.messaging.Listeners;
import io.lockonce.support.messaging.Pauses;
import io.lockonce.support.messaging.Retries;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.jms.support.JmsUtils;
import org.springframework.util.backoff.BackOffExecution;

/**
 * One message on its way from the container to the listener and back. An exception makes the container roll back, and
 * the broker deliver the message again until it becomes a dead letter.
 */
final class JmsDelivery implements Delivery {

    private static final Logger log = LoggerFactory.getLogger(JmsDelivery.class);
    private static final ThreadLocal<@Nullable JmsDelivery> CURRENT = new ThreadLocal<>();
    private static final String DELIVERY_COUNT = "JMSXDeliveryCount";
    private static final int MAX_BACK_OFF_STEPS = 20;

    private interface Step {
        void run() throws JMSException;
    }

    private final JmsContainer container;
    private final Message message;
    private final Session session;
    private final boolean transacted;
    private final boolean byHand;

    /** Whether the listener may have sent in the session's transaction, which only a rollback takes back. */
    private volatile boolean sent;

    private @Nullable FailureKind failure;

    /** Whether the next try needs arguments that have been converted anew. */
    private boolean convertsAgain;

    JmsDelivery(JmsContainer container, Message message, Session session) throws JMSException {
        this.container = container;
        this.message = message;
        this.session = session;
        transacted = session.getTransacted();
        byHand = !transacted && JmsContainer.acknowledgesByHand(session.getAcknowledgeMode());
    }

    static @Nullable JmsDelivery current() {
        return CURRENT.get();
    }

    boolean isFor(JmsMethod method) {
        return container.calls(method);
    }

    /** Calls the listener, and throws if the container must roll back. */
    void run() throws JMSException {
        CURRENT.set(this);
        try (WatchedResourceHolder watched =
                transacted ? WatchedResourceHolder.bind(container.connectionFactory(), () -> sent = true) : null) {
            callListener();
        } catch (JMSException | RuntimeException e) {
            if (failure == null || failure == FailureKind.FAILED || !retryLater()) {
                throw e;
            }
        } finally {
            CURRENT.remove();
        }
    }

    private void callListener() throws JMSException {
        Retries retries = container.retries(this::isStopping);
        while (true) {
            try {
                convertsAgain = false;
                container.callListener(message, session);
                return;
            } catch (JMSException | RuntimeException e) {
                if (!convertsAgain || failure == null || !retries.pauseAfter(failure, e)) {
                    throw e;
                }
                MessageBodies.rewind(message);
            }
        }
    }

    /** Returns true if a copy has taken the message's place, or else false after a pause. */
    private boolean retryLater() throws JMSException {
        Queue queue = failure == FailureKind.EARLY && !hasSpoiltTransaction() ? container.ownQueueOf(message) : null;
        if (queue != null) {
            MessageCopy copy = new MessageCopy(message);
            EarlyRetry retry = copy.earlyRetry();
            if (retry.isLastOf(container.earlyAttempts())) {
                return false;
            }
            Pauses.sleep(retry.pauseMillis(), this::isStopping);
            try {
                copy.send(session, queue);
                acknowledge(0);
                return true;
            } catch (JMSException | RuntimeException e) {
                log.error("An early event from {} is rolled back, since no copy of it could be sent.", queue, e);
            }
        }
        // A broker may deliver again at once, and would use up all the attempts in a moment.
        int deliveries = message.propertyExists(DELIVERY_COUNT) ? message.getIntProperty(DELIVERY_COUNT) : 1;
        BackOffExecution backOff = Listeners.backOff().start();
        long pause = 0;
        for (int i = 0; i < Math.min(deliveries, MAX_BACK_OFF_STEPS); i++) {
            pause = backOff.nextBackOff();
        }
        Pauses.sleep(pause, this::isStopping);
        return false;
    }

    @Override
    public boolean isFromContainer() {
        return true;
    }

    @Override
    public void intercept(@Nullable Object[] arguments, int index, Attempt attempt) {
        failure = null;
        unchecked(() -> MessageBodies.rewind(message));
        for (int i = 0; i < arguments.length; i++) {
            Object argument = arguments[i];
            if (argument instanceof Session || (byHand && argument instanceof Message)) {
                arguments[i] = JmsProxies.of(argument, method -> holdBack(method, attempt));
            }
        }
    }

    /** Hands a call that settles the message to the attempt, and returns false for any other. */
    private boolean holdBack(Method method, Attempt attempt) {
        String name = method.getName();
        if (name.equals("acknowledge") || (transacted && name.equals("commit"))) {
            attempt.acknowledge();
        } else if (name.equals(transacted ? "rollback" : "recover")) {
            attempt.reject(() -> unchecked(transacted ? session::rollback : session::recover));
        } else {
            if (transacted && name.equals("createProducer")) {
                sent = true;
            }
            return false;
        }
        return true;
    }

    @Override
    public void acknowledge(int index) {
        // The container commits a transacted session as soon as the listener has returned.
        if (byHand) {
            unchecked(message::acknowledge);
        }
    }

    @Override
    public boolean hasSpoiltTransaction() {
        return sent || container.hasWiderTransaction();
    }

    @Override
    public boolean retriesInPlace(FailureKind kind) {
        return kind == FailureKind.TRANSIENT || container.isTransientSubscription();
    }

    @Override
    public boolean restoreArguments(int index) {
        convertsAgain = true;
        return false;
    }

    @Override
    public boolean isStopping() {
        return container.isStopping();
    }

    @Override
    public @Nullable Object fail(int index, FailureKind kind, Throwable cause) throws Throwable {
        failure = kind;
        throw cause;
    }

    private static void unchecked(Step step) {
        try {
            step.run();
        } catch (JMSException e) {
            throw JmsUtils.convertJmsAccessException(e);
        }
    }
}
