package io.lockonce.support.messaging.stream;

import io.lockonce.support.messaging.Attempt;
import io.lockonce.support.messaging.Delivery;
import io.lockonce.support.messaging.FailureKind;
import io.lockonce.support.messaging.Listeners;
import io.lockonce.support.messaging.Retries;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.integration.core.MessageProducer;
import org.springframework.integration.endpoint.AbstractEndpoint;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageChannel;
import org.springframework.messaging.MessageHeaders;
import org.springframework.messaging.support.GenericMessage;
import org.springframework.util.ClassUtils;

/**
 * Stands between a binder's endpoint and the binding's channel, which converts a message and calls the function on this
 * thread. A message that must wait, or that the binding would drop, is sent again, and so converted anew. Stream's own
 * attempts are further out, and hear nothing of that, nor of an early event that is postponed.
 */
final class RetryingChannel implements MessageChannel, Delivery {

    private static final ThreadLocal<@Nullable RetryingChannel> CURRENT = new ThreadLocal<>();
    private static final ThreadLocal<@Nullable Attempt> ATTEMPT = new ThreadLocal<>();
    private static final ThreadLocal<@Nullable GivenBack> GIVEN_BACK = new ThreadLocal<>();

    /** A deserializer's object that a try may have changed. Stream's further attempts must not run with it. */
    private record GivenBack(Object payload, MessageGivenBackException reason) {}

    private final InputBinding binding;
    private final MessageProducer endpoint;
    private final MessageChannel channel;
    private final @Nullable EarlyEvents earlyEvents;
    private final Listeners listeners;

    RetryingChannel(
            InputBinding binding, MessageProducer endpoint, @Nullable EarlyEvents earlyEvents, Listeners listeners) {
        this.binding = binding;
        this.endpoint = endpoint;
        channel = Objects.requireNonNull(endpoint.getOutputChannel());
        this.earlyEvents = earlyEvents;
        this.listeners = listeners;
    }

    /** Returns the channel that is delivering a message on this thread. */
    static @Nullable RetryingChannel current() {
        return CURRENT.get();
    }

    /** Notes that Stream has made its last attempt at this thread's message. */
    static void forgetGivenBack() {
        GIVEN_BACK.remove();
    }

    InputBinding binding() {
        return binding;
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // A message that is delivered again is equal to this one.
    public boolean send(Message<?> message, long timeout) {
        GivenBack last = GIVEN_BACK.get();
        if (last != null && last.payload() == message.getPayload()) {
            throw binding.giveBack(last.reason());
        }
        Retries retries = listeners.retries("The binding " + binding.name(), this::isStopping);
        RetryingChannel outer = CURRENT.get();
        MessageHeaders headers = firstHeadersOf(message);
        while (true) {
            Object copy = copyOf(message.getPayload());
            CURRENT.set(this);
            try {
                return channel.send(new GenericMessage<>(copy == null ? message.getPayload() : copy, headers), timeout);
            } catch (RuntimeException e) {
                FailureKind kind = listeners.kindOf(e);
                if (kind == FailureKind.EARLY && !hasSpoiltTransaction() && postponeEarly(message, copy != null)) {
                    return true;
                }
                boolean cutShort =
                        kind == FailureKind.EARLY && Thread.currentThread().isInterrupted();
                if (kind != FailureKind.TRANSIENT && !cutShort && !binding.dropsFailures()) {
                    throw e;
                }
                if (!retries.pauseAfter(kind, e) || copy == null || hasSpoiltTransaction()) {
                    MessageGivenBackException reason = new MessageGivenBackException(e);
                    GIVEN_BACK.set(copy == null ? new GivenBack(message.getPayload(), reason) : null);
                    throw binding.giveBack(reason);
                }
            } finally {
                CURRENT.set(outer);
                ATTEMPT.remove();
            }
        }
    }

    private MessageHeaders firstHeadersOf(Message<?> message) {
        if (earlyEvents == null) {
            return message.getHeaders();
        }
        Map<String, Object> headers = new HashMap<>(message.getHeaders());
        earlyEvents.restore(message, headers);
        return headers.equals(message.getHeaders()) ? message.getHeaders() : new MessageHeaders(headers);
    }

    /**
     * Has an early event come again behind the others. Returns false if it is to count as failed instead.
     *
     * @param copied whether the try has had a copy of the payload
     */
    private boolean postponeEarly(Message<?> message, boolean copied) {
        Attempt attempt = ATTEMPT.get();
        boolean mayBeChanged = !copied && (binding.isChain() || attempt == null || attempt.hasBegun());
        return earlyEvents != null && earlyEvents.postpone(message, mayBeChanged, this::isStopping);
    }

    /** Returns null for what a deserializer has made, which only the broker can supply again. */
    private static @Nullable Object copyOf(Object payload) {
        if (payload instanceof List<?> batch) {
            List<@Nullable Object> copies = new ArrayList<>();
            batch.forEach(each -> copies.add(each == null ? null : copyOf(each)));
            return copies.contains(null) ? null : copies;
        }
        if (payload instanceof byte[] bytes) {
            return bytes.clone();
        }
        boolean constant = payload instanceof String
                || ClassUtils.isPrimitiveWrapper(payload.getClass())
                || payload.getClass().getSimpleName().equals("KafkaNull");
        return constant ? payload : null;
    }

    @Override
    public boolean isFromContainer() {
        return true;
    }

    @Override
    public void intercept(@Nullable Object[] arguments, int index, Attempt attempt) {
        ATTEMPT.set(attempt);
    }

    @Override
    public boolean restoreArguments(int index) {
        return false;
    }

    @Override
    public boolean isStopping() {
        return endpoint instanceof AbstractEndpoint running && !running.isActive();
    }
}
