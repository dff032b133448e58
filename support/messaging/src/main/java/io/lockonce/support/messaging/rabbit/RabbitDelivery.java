package io.lockonce.support.messaging.rabbit;

import com.rabbitmq.client.Channel;
import io.lockonce.support.messaging.Attempt;
import io.lockonce.support.messaging.Delivery;
import io.lockonce.support.messaging.FailureKind;
import io.lockonce.support.messaging.ListenerMethod;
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
import org.springframework.amqp.core.Message;
import org.springframework.amqp.support.converter.MessageConversionException;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.util.ReflectionUtils;

/**
 * One message, or a batch that is not split, on its way from the container to the listener and back. The listener's
 * advice only notes a failure here. The message is settled in {@link #run}, when the error handling has had its say.
 */
final class RabbitDelivery implements Delivery {

    private static final Logger log = LoggerFactory.getLogger(RabbitDelivery.class);
    private static final ThreadLocal<@Nullable RabbitDelivery> CURRENT = new ThreadLocal<>();

    /** RabbitMQ delivers a requeued message again at once. */
    private static final long REQUEUE_PAUSE_MILLIS = 100;

    record Failure(FailureKind kind, Throwable cause) {}

    private final RabbitContainer container;
    private final Channel channel;
    private final Object data;
    private final List<ReceivedMessage> messages;
    private final ReceivedMessage first;
    private final HeldChannel held;

    /** Whether a rejection would hit other messages too. */
    private final boolean hasCompany;

    private @Nullable RabbitMethod method;
    private @Nullable Failure failure;

    /** Whether the next try needs arguments that have been converted anew. */
    private boolean convertsAgain;

    /** Under a lock alone, how many parts of a pack have committed, which must not run again. */
    private int partsDone;

    /** Whether the message is back from a rollback, only for a copy to replace it. */
    private boolean rolledBack;

    RabbitDelivery(RabbitContainer container, Channel channel, Object data, boolean partOfBatch) {
        this.container = container;
        this.channel = channel;
        this.data = data;
        List<?> all = data instanceof List<?> batch ? batch : List.of(data);
        messages = all.stream().map(each -> new ReceivedMessage((Message) each)).toList();
        first = messages.get(0);
        hasCompany = (partOfBatch && !container.isManual()) || (first.isUnpacked() && messages.size() == 1);
        held = new HeldChannel(channel, messages, container.isManual());
    }

    static @Nullable RabbitDelivery current() {
        return CURRENT.get();
    }

    long tag() {
        return first.tag();
    }

    /** Begins a call of the method, and returns false if that is not the container's listener. */
    boolean begin(RabbitMethod called, @Nullable Object[] arguments) {
        if (!container.calls(called)) {
            return false;
        }
        method = called;
        failure = null;
        convertsAgain = false;
        endConversion();
        for (int i = 0; partsDone > 0 && i < arguments.length; i++) {
            if (arguments[i] instanceof List<?> parts) {
                arguments[i] = parts.subList(partsDone, parts.size());
            }
        }
        return true;
    }

    private void endConversion() {
        held.setConvertingBatch(false);
        first.restorePackHeader();
    }

    @Override
    public boolean isBatch() {
        return data instanceof List || first.isPacked();
    }

    @Override
    public boolean isFromContainer() {
        return true;
    }

    @Override
    public void intercept(@Nullable Object[] arguments, int index, Attempt attempt) {
        held.forgetAll();
    }

    @Override
    public void acknowledge(int index) {
        if (container.isManual()
                && !container.repliesLater(Objects.requireNonNull(method).method())) {
            held.acknowledge();
        }
    }

    @Override
    public boolean asksForRedelivery(@Nullable Object result) {
        Verdict verdict = held.verdict();
        return verdict != null && verdict != Verdict.ACKNOWLEDGE;
    }

    @Override
    public boolean retriesInPlace(FailureKind kind) {
        // On a transacted channel, what the failed attempt has sent must be rolled back first.
        return kind == FailureKind.TRANSIENT && !container.isTransacted();
    }

    @Override
    public boolean restoreArguments(int index) {
        convertsAgain = true;
        return false;
    }

    @Override
    public boolean isStopping() {
        // RabbitMQ closes the channel, and requeues its messages, when the consumer timeout has passed.
        return container.isStopping() || !channel.isOpen();
    }

    @Override
    public @Nullable Object fail(int index, FailureKind kind, Throwable cause) throws Throwable {
        failure = new Failure(kind, cause);
        held.forgetAcknowledgements();
        ListenerMethod listener = Objects.requireNonNull(method).method();
        if (!listener.idempotent()) {
            partsDone += index;
        }
        Class<?> result = listener.advised().method().getReturnType();
        if (comesAgain(kind) && (result == void.class || !result.isPrimitive())) {
            // The application's retries and error handlers must not hear of it, and null is not sent as a reply.
            return null;
        }
        throw cause;
    }

    private boolean comesAgain(FailureKind kind) {
        return kind == FailureKind.TRANSIENT
                || (kind == FailureKind.EARLY
                        && partsDone == 0
                        && container.acceptsCopyOf(first)
                        && !messages.stream().allMatch(each -> each.earlyRetry().isLastOf(container.earlyAttempts())));
    }

    /** Calls the rest of the container's advice and the listener. It throws if the container must reject or requeue. */
    void run(ProxyMethodInvocation call) {
        Failure earlier = first.isRedelivered() && container.isTransacted()
                ? container.rolledBack().get(identity())
                : null;
        if (earlier != null) {
            rolledBack = true;
            retryLater(earlier);
            return;
        }
        Retries retries = container.retries(this::isStopping);
        RuntimeException thrown = proceed(call);
        while (convertsAgain && failure != null && retries.pauseAfter(failure.kind(), failure.cause())) {
            convertsAgain = false;
            messages.forEach(ReceivedMessage::restore);
            thrown = proceed(call);
        }
        if (held.unreadable().size() == messages.size()) {
            reject(new Failure(FailureKind.FAILED, unreadable()), false);
        } else if (failure != null && comesAgain(failure.kind())) {
            retryLater(failure);
        } else if (failure != null) {
            settleFailure(failure, thrown);
        } else if (thrown != null && method == null) {
            // The listener has not been reached, as when a stateful retry gives up or the body cannot be converted.
            settleFailure(new Failure(FailureKind.FAILED, thrown), thrown);
        } else if (method == null && container.expectsCall(first, data instanceof List)) {
            // The same, but an error handler or a recoverer has swallowed the exception.
            settleFailure(new Failure(FailureKind.FAILED, new AmqpException("The listener was not called.")), null);
        } else if (held.verdict() == Verdict.REJECT && messages.size() == 1 && wouldMisroute()) {
            settleFailure(new Failure(FailureKind.FAILED, new AmqpRejectAndDontRequeueException("Rejected")), null);
        } else {
            held.unreadable().forEach(each -> keepUnreadable(each, retries));
            held.release();
            if (thrown != null) {
                throw thrown;
            }
        }
    }

    /** Waits until a copy is kept. The rest of the batch has committed, and would come again with a requeue. */
    private void keepUnreadable(ReceivedMessage message, Retries retries) {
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

    /** Returns what the container's other advice or the listener has thrown. */
    private @Nullable RuntimeException proceed(ProxyMethodInvocation call) {
        CURRENT.set(this);
        boolean batch = data instanceof List;
        held.setConvertingBatch(batch);
        try {
            call.invocableClone(batch || container.isManual() ? held.proxy() : channel, data)
                    .proceed();
        } catch (RuntimeException e) {
            return e;
        } catch (Throwable e) {
            ReflectionUtils.rethrowRuntimeException(e);
        } finally {
            CURRENT.remove();
            endConversion();
        }
        return null;
    }

    private void retryLater(Failure failed) {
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
        boolean sent = trySending(() -> ConfirmedChannel.use(channel, copies -> {
            for (ReceivedMessage message : messages) {
                copies.send("", message.queue(), message.forRetry(), message.body());
            }
        }));
        if (sent) {
            finish(Verdict.ACKNOWLEDGE, null);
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

    /** Does what the application's error handling asks, but keeps a message that this would drop by accident. */
    private void settleFailure(Failure failed, @Nullable RuntimeException fromListener) {
        RuntimeException thrown = fromListener == null ? null : container.afterErrorHandler(fromListener);
        Verdict verdict = Objects.requireNonNullElseGet(held.verdict(), () -> verdictOf(thrown));
        boolean discarded = held.unreadable().isEmpty()
                && ((method != null && has(failed.cause(), AmqpRejectAndDontRequeueException.class))
                        || has(fromListener, ImmediateAcknowledgeAmqpException.class));
        if (verdict == Verdict.REQUEUE
                && failed.kind() != FailureKind.EARLY
                && !first.isFromStream()
                && partsDone == 0) {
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
            finish(Verdict.ACKNOWLEDGE, null);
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

    private boolean wouldMisroute() {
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

    /** Settles the message: by hand, or else through the exception from which the container draws that verdict. */
    private void finish(Verdict verdict, @Nullable RuntimeException signal) {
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
