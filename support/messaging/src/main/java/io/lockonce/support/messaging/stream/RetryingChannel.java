package io.lockonce.support.messaging.stream;

import io.lockonce.support.messaging.Delivery;
import io.lockonce.support.messaging.EarlyRetry;
import io.lockonce.support.messaging.FailureKind;
import io.lockonce.support.messaging.Listeners;
import io.lockonce.support.messaging.Pauses;
import io.lockonce.support.messaging.Retries;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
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
 * attempts are further out, and hear nothing of that, nor of an early event that is sent to the back.
 */
final class RetryingChannel implements MessageChannel, Delivery {

    private static final Logger log = LoggerFactory.getLogger(RetryingChannel.class);
    private static final ThreadLocal<@Nullable RetryingChannel> CURRENT = new ThreadLocal<>();
    private static final ThreadLocal<@Nullable GivenBack> GIVEN_BACK = new ThreadLocal<>();

    /** A deserializer's object that a try may have changed. Stream's further attempts must not run with it. */
    private record GivenBack(Object payload, MessageGivenBackException reason) {}

    private final InputBinding binding;
    private final MessageProducer endpoint;
    private final MessageChannel channel;
    private final @Nullable EarlyCopies earlyCopies;
    private final Listeners listeners;

    RetryingChannel(
            InputBinding binding, MessageProducer endpoint, @Nullable EarlyCopies earlyCopies, Listeners listeners) {
        this.binding = binding;
        this.endpoint = endpoint;
        channel = Objects.requireNonNull(endpoint.getOutputChannel());
        this.earlyCopies = earlyCopies;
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
                if (kind == FailureKind.EARLY && !hasSpoiltTransaction() && sendToBack(message)) {
                    return true;
                }
                if (kind != FailureKind.TRANSIENT && !binding.dropsFailures()) {
                    throw e;
                }
                if (!retries.pauseAfter(kind, e) || copy == null || hasSpoiltTransaction()) {
                    MessageGivenBackException reason = new MessageGivenBackException(e);
                    GIVEN_BACK.set(copy == null ? new GivenBack(message.getPayload(), reason) : null);
                    throw binding.giveBack(reason);
                }
            } finally {
                CURRENT.set(outer);
            }
        }
    }

    private MessageHeaders firstHeadersOf(Message<?> message) {
        if (earlyCopies == null) {
            return message.getHeaders();
        }
        Map<String, Object> headers = new HashMap<>(message.getHeaders());
        earlyCopies.restore(message, headers);
        return headers.equals(message.getHeaders()) ? message.getHeaders() : new MessageHeaders(headers);
    }

    /** Sends a copy of an early event behind the others. Returns false if the event is to count as failed instead. */
    private boolean sendToBack(Message<?> message) {
        if (earlyCopies == null) {
            return false;
        }
        EarlyRetry progress = earlyCopies.progressOf(message);
        if (progress.isLastOf(binding.earlyAttempts())) {
            return false;
        }
        Pauses.sleep(progress.pauseMillis(), this::isStopping);
        try {
            earlyCopies.send(message, progress.nextHeaders());
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw binding.giveBack(new MessageGivenBackException(e));
        } catch (Exception e) {
            log.error(
                    "The binding {} could send no copy of an early event, which counts as failed.", binding.name(), e);
            return false;
        }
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
    public boolean restoreArguments(int index) {
        return false;
    }

    @Override
    public boolean isStopping() {
        return endpoint instanceof AbstractEndpoint running && !running.isActive();
    }
}
