package io.lockonce.support.messaging.rabbit;

import com.rabbitmq.client.Channel;
import io.lockonce.support.messaging.Attempt;
import io.lockonce.support.messaging.Delivery;
import io.lockonce.support.messaging.Escape;
import io.lockonce.support.messaging.FailureKind;
import io.lockonce.support.messaging.ListenerMethod;
import io.lockonce.support.messaging.Retries;
import io.lockonce.support.messaging.rabbit.MessageSettler.Failure;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.AmqpException;
import org.springframework.amqp.AmqpRejectAndDontRequeueException;
import org.springframework.amqp.core.Message;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.util.ReflectionUtils;

/**
 * One message, or a batch that is not split, on its way from the container to the listener and back. The listener's
 * advice only notes a failure here. The message is settled in {@link #run}, when the error handling has had its say.
 */
final class RabbitDelivery implements Delivery {

    private static final ThreadLocal<@Nullable RabbitDelivery> CURRENT = new ThreadLocal<>();

    private final RabbitContainer container;
    private final Channel channel;
    private final Object data;
    private final List<ReceivedMessage> messages;
    private final ReceivedMessage first;
    private final HeldChannel held;
    private final MessageSettler settler;

    private @Nullable RabbitMethod method;
    private @Nullable Failure failure;

    /** Whether the next try needs arguments that have been converted anew. */
    private boolean convertsAgain;

    /** Under a lock alone, how many parts of a pack have committed, which must not run again. */
    private int partsDone;

    RabbitDelivery(RabbitContainer container, Channel channel, Object data, boolean partOfBatch) {
        this.container = container;
        this.channel = channel;
        this.data = data;
        List<?> all = data instanceof List<?> batch ? batch : List.of(data);
        messages = all.stream().map(each -> new ReceivedMessage((Message) each)).toList();
        messages.forEach(ReceivedMessage::showAsSent);
        first = messages.get(0);
        held = new HeldChannel(channel, messages, container.isManual());
        settler = new MessageSettler(container, channel, messages, held, partOfBatch);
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
        return settler.isStopping();
    }

    @Override
    public @Nullable Object fail(int index, FailureKind kind, Throwable cause) throws Throwable {
        failure = new Failure(kind, cause);
        held.forgetAcknowledgements();
        ListenerMethod listener = Objects.requireNonNull(method).method();
        if (!listener.idempotent() && index > 0) {
            partsDone += index;
            settler.markPartlyDone();
        }
        if (!settler.comesAgain(kind) || !(cause instanceof Exception exception)) {
            throw cause;
        }
        // The application's retries and error handlers must not hear of it. Null is not sent as a reply, but 0 would
        // be.
        Class<?> result = listener.advised().method().getReturnType();
        if (result.isPrimitive() && result != void.class) {
            throw new Escape(exception);
        }
        return null;
    }

    /** Calls the rest of the container's advice and the listener. It throws if the container must reject or requeue. */
    void run(ProxyMethodInvocation call) {
        boolean thrown = true;
        try {
            if (!settler.settleIfRolledBack()) {
                deliver(call);
            }
            thrown = false;
        } finally {
            settler.close(thrown);
        }
    }

    private void deliver(ProxyMethodInvocation call) {
        Retries retries = container.retries(this::isStopping);
        RuntimeException thrown = proceed(call);
        while (convertsAgain && failure != null && retries.pauseAfter(failure.kind(), failure.cause())) {
            convertsAgain = false;
            messages.forEach(ReceivedMessage::restore);
            thrown = proceed(call);
        }
        if (held.unreadable().size() == messages.size()) {
            settler.rejectUnreadable();
        } else if (failure != null && settler.comesAgain(failure.kind())) {
            settler.retryLater(failure);
        } else if (failure != null) {
            settler.settleFailure(failure, thrown, true);
        } else if (thrown != null && method == null) {
            // The listener has not been reached, as when a stateful retry gives up or the body cannot be converted.
            settleFailure(thrown, thrown);
        } else if (method == null && container.expectsCall(first, data instanceof List)) {
            // The same, but an error handler or a recoverer has swallowed the exception.
            settleFailure(new AmqpException("The listener was not called."), null);
        } else if (held.verdict() == Verdict.REJECT && messages.size() == 1 && settler.wouldMisroute()) {
            settleFailure(new AmqpRejectAndDontRequeueException("Rejected"), null);
        } else {
            held.unreadable().forEach(each -> settler.keepUnreadable(each, retries));
            held.release();
            if (thrown != null) {
                throw thrown;
            }
        }
    }

    private void settleFailure(Throwable cause, @Nullable RuntimeException thrown) {
        settler.settleFailure(new Failure(FailureKind.FAILED, cause), thrown, method != null);
    }

    /** Does for this message alone what the container would do for its batch, after this exception or none. */
    void settleAlone(@Nullable RuntimeException thrown) {
        settler.settleAlone(thrown);
    }

    /** Returns what the container's other advice or the listener has thrown. */
    private @Nullable RuntimeException proceed(ProxyMethodInvocation call) {
        CURRENT.set(this);
        boolean batch = data instanceof List;
        held.setConvertingBatch(batch);
        // Only the parts of a pack cannot be told apart by their tags.
        boolean hasParts = messages.size() > 1 && messages.stream().anyMatch(ReceivedMessage::isUnpacked);
        Object given = hasParts ? held.watching((List<?>) data) : data;
        try {
            call.invocableClone(batch || container.isManual() ? held.proxy() : channel, given)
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
}
