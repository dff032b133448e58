package io.lockonce.support.messaging.rabbit;

import com.rabbitmq.client.Channel;
import io.lockonce.support.messaging.FailureKind;
import io.lockonce.support.messaging.Listeners;
import io.lockonce.support.messaging.Pauses;
import io.lockonce.support.messaging.Retries;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.amqp.AmqpException;
import org.springframework.amqp.AmqpRejectAndDontRequeueException;
import org.springframework.amqp.ImmediateAcknowledgeAmqpException;
import org.springframework.amqp.ImmediateRequeueAmqpException;
import org.springframework.amqp.support.converter.MessageConversionException;

/**
 * Ends a delivery that has not taken effect: with a copy at the back of its queue, a requeue, or a dead letter. A
 * method throws if the container must reject or requeue.
 */
final class MessageSettler {

    private static final Logger log = LoggerFactory.getLogger(MessageSettler.class);

    /** RabbitMQ delivers a requeued message again at once. */
    private static final long REQUEUE_PAUSE_MILLIS = 100;

    record Failure(FailureKind kind, Throwable cause) {}

    private final RabbitContainer container;
    private final Channel channel;
    private final List<ReceivedMessage> messages;
    private final ReceivedMessage first;
    private final HeldChannel held;

    /** Whether a rejection would hit other messages too. */
    private final boolean hasCompany;

    /** Whether this is one part of a pack that a rollback would bring back whole. */
    private final boolean transactedPart;

    /** Whether parts of a pack have committed that must not run again. */
    private boolean partlyDone;

    /** Whether the message is back from a rollback, only for a copy to replace it. */
    private boolean rolledBack;

    MessageSettler(
            RabbitContainer container,
            Channel channel,
            List<ReceivedMessage> messages,
            HeldChannel held,
            boolean partOfBatch) {
        this.container = container;
        this.channel = channel;
        this.messages = messages;
        this.held = held;
        first = messages.get(0);
        boolean part = first.isUnpacked() && messages.size() == 1;
        hasCompany = (partOfBatch && !container.isManual()) || part;
        transactedPart = part && container.isTransacted();
    }

    void markPartlyDone() {
        partlyDone = true;
    }

    boolean isStopping() {
        // RabbitMQ closes the channel, and requeues its messages, when the consumer timeout has passed.
        return container.isStopping() || !channel.isOpen();
    }

    boolean comesAgain(FailureKind kind) {
        return kind == FailureKind.TRANSIENT
                || (kind == FailureKind.EARLY
                        && !partlyDone
                        && container.acceptsCopyOf(first)
                        && !messages.stream().allMatch(each -> each.earlyRetry().isLastOf(container.earlyAttempts())));
    }

    /** Settles a message that is back from a rollback, and returns false if the listener must have it instead. */
    boolean settleIfRolledBack() {
        if (!first.isRedelivered() || !container.isTransacted()) {
            return false;
        }
        if (transactedPart && container.replacedParts().take(first)) {
            finishReplaced();
            return true;
        }
        Failure earlier = container.rolledBack().get(identity());
        if (earlier != null) {
            rolledBack = true;
            retryLater(earlier);
        }
        return earlier != null;
    }

    /** Notes the end of the delivery, which is also that of its pack if it has thrown. */
    void close(boolean thrown) {
        if (transactedPart && (thrown || first.ownsTag())) {
            container.replacedParts().packEnded();
        }
    }

    void rejectUnreadable() {
        reject(new Failure(FailureKind.FAILED, unreadable()), false);
    }

    /** Waits until a copy is kept. The rest of the batch has committed, and would come again with a requeue. */
    void keepUnreadable(ReceivedMessage message, Retries retries) {
        Throwable cause = unreadable();
        while (!trySending(() -> container.deadLetters().keep(message, cause, channel))) {
            if (!retries.pauseAfter(FailureKind.FAILED, cause)) {
                requeue(cause);
            }
        }
    }

    private static Throwable unreadable() {
        return new MessageConversionException("A message of a batch cannot be converted.");
    }

    /** Does for this message alone what the container would do for its batch, after this exception or none. */
    void settleAlone(@Nullable RuntimeException thrown) {
        held.overrule(verdictOf(thrown), false);
    }

    /** Has the message come again. */
    void retryLater(Failure failed) {
        if (failed.kind() == FailureKind.TRANSIENT) {
            requeue(failed.cause());
        } else if (mustRollBack()) {
            rollBack(failed);
        } else if (!comesAgain(failed.kind()) || !sendToBack()) {
            reject(failed, false);
        }
    }

    /** Replaces the message with a copy at the back of its queue, and returns false if that is refused. */
    private boolean sendToBack() {
        Pauses.sleep(first.earlyRetry().pauseMillis(), this::isStopping);
        boolean sent = trySending(() -> new CopySender(channel.getConnection()).sendToBack(messages));
        if (sent) {
            finishReplaced();
        }
        return sent;
    }

    /** Tells whether acknowledging the message would also commit what the failed attempt has sent. */
    private boolean mustRollBack() {
        return container.isTransacted() && !rolledBack && !first.isFromStream();
    }

    /** Requeues the message. When it comes back to this container, it is settled without a call of the listener. */
    private void rollBack(Failure failed) {
        container.rolledBack().put(identity(), failed);
        finish(Verdict.REQUEUE, requeueSignal("The message is rolled back after " + failed.cause()));
    }

    private List<?> identity() {
        return messages.stream().map(ReceivedMessage::identity).toList();
    }

    /**
     * Does what the application's error handling asks, but keeps a message that this would drop by accident.
     *
     * @param reached whether the annotated method has been called
     */
    void settleFailure(Failure failed, @Nullable RuntimeException fromListener, boolean reached) {
        RuntimeException thrown = fromListener == null ? null : container.afterErrorHandler(fromListener);
        Verdict verdict = Objects.requireNonNullElseGet(held.verdict(), () -> verdictOf(thrown));
        boolean discarded = held.unreadable().isEmpty()
                && ((reached && has(failed.cause(), AmqpRejectAndDontRequeueException.class))
                        || has(fromListener, ImmediateAcknowledgeAmqpException.class));
        if (verdict == Verdict.REQUEUE && failed.kind() != FailureKind.EARLY && !first.isFromStream() && !partlyDone) {
            // Requeueing one part of a pack would bring back the others, which are done or have been copied.
            boolean byCopy = hasCompany && first.isUnpacked() && container.acceptsCopyOf(first) && !mustRollBack();
            if (!byCopy || !sendToBack()) {
                requeue(failed.cause());
            }
        } else if (verdict != Verdict.ACKNOWLEDGE) {
            // That includes an early event which is out of attempts, and would otherwise be requeued for ever.
            reject(failed, discarded);
        } else if (discarded || messages.stream().allMatch(each -> each.hasBeenRepublished() || each.expectsReply())) {
            finish(Verdict.ACKNOWLEDGE, null);
        } else {
            reject(failed, false);
        }
    }

    /** Makes the message a dead letter. One that the application has discarded on purpose may be dropped. */
    private void reject(Failure failed, boolean discarded) {
        Throwable cause = failed.cause();
        DeadLetters deadLetters = container.deadLetters();
        boolean early = failed.kind() == FailureKind.EARLY && container.acceptsCopyOf(first);
        boolean byCopy = hasCompany || wouldMisroute() || first.isFromStream();
        boolean needsCopy =
                byCopy || !(discarded || messages.stream().allMatch(each -> deadLetters.hasExchange(each.queue())));
        if ((byCopy || (early && needsCopy)) && mustRollBack()) {
            rollBack(failed);
        } else if (needsCopy && !trySending(() -> messages.forEach(each -> deadLetters.keep(each, cause, channel)))) {
            // At the front of its queue, an early event could block the one that it waits for.
            if (!early || !sendToBack()) {
                requeue(cause);
            }
        } else if (byCopy) {
            finishReplaced();
        } else {
            // Also after a copy has been kept, since a policy may have given the queue a dead-letter exchange.
            finish(Verdict.REJECT, new AmqpRejectAndDontRequeueException("The message is rejected after " + cause));
        }
    }

    /** Returns what the container does about this exception when it acknowledges by itself. */
    private Verdict verdictOf(@Nullable Throwable thrown) {
        if (thrown == null || has(thrown, ImmediateAcknowledgeAmqpException.class)) {
            return Verdict.ACKNOWLEDGE;
        }
        boolean requeues = Listeners.causes(thrown)
                .filter(each -> each instanceof AmqpRejectAndDontRequeueException
                        || each instanceof ImmediateRequeueAmqpException)
                .findFirst()
                .map(ImmediateRequeueAmqpException.class::isInstance)
                .orElseGet(container::requeuesByDefault);
        return requeues ? Verdict.REQUEUE : Verdict.REJECT;
    }

    boolean wouldMisroute() {
        return messages.stream().anyMatch(container.deadLetters()::wouldMisroute);
    }

    private boolean trySending(Runnable copies) {
        try {
            // On a closed channel the message has been requeued, and a copy would only double it.
            if (channel.isOpen()) {
                copies.run();
                return true;
            }
        } catch (AmqpException e) {
            log.error("No copy of a message from {} could be sent.", first.queue(), e);
        }
        return false;
    }

    private void requeue(Throwable cause) {
        Pauses.sleep(REQUEUE_PAUSE_MILLIS, this::isStopping);
        // Not as its cause, where an exception of Spring AMQP's could ask the container for something else.
        finish(Verdict.REQUEUE, requeueSignal("The message is requeued after " + cause));
    }

    /** Unwrapped, the request would restart the consumer, which costs each prefetched message a delivery. */
    @SuppressWarnings("removal") // Its successor is missing on Spring Boot 3.5.
    private static RuntimeException requeueSignal(String reason) {
        return new org.springframework.amqp.rabbit.support.ListenerExecutionFailedException(
                reason, new ImmediateRequeueAmqpException(reason));
    }

    /** Acknowledges a message that a copy has replaced. */
    private void finishReplaced() {
        if (transactedPart) {
            container.replacedParts().add(first);
        }
        finish(Verdict.ACKNOWLEDGE, null);
    }

    /** Settles the message: by hand, or else through the exception from which the container draws that verdict. */
    private void finish(Verdict verdict, @Nullable RuntimeException signal) {
        if (transactedPart && verdict == Verdict.REQUEUE) {
            container.replacedParts().packRequeued();
        }
        if (container.isManual()) {
            held.overrule(verdict, container.isTransacted());
        }
        if (signal != null) {
            throw RabbitContainer.handled(signal);
        }
    }

    private static boolean has(@Nullable Throwable thrown, Class<?> cause) {
        return thrown != null && Listeners.causes(thrown).anyMatch(cause::isInstance);
    }
}
