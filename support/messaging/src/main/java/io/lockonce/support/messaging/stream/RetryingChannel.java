package io.lockonce.support.messaging.stream;

import io.lockonce.support.messaging.Delivery;
import io.lockonce.support.messaging.FailureKind;
import io.lockonce.support.messaging.Listeners;
import io.lockonce.support.messaging.Retries;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.integration.core.MessageProducer;
import org.springframework.integration.endpoint.AbstractEndpoint;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageChannel;
import org.springframework.messaging.support.GenericMessage;
import org.springframework.util.ClassUtils;

/**
 * Stands between a binder's endpoint and the binding's channel, which converts a message and calls the function on this
 * thread. A message that must wait, or that the binding would drop, is sent again, and so converted anew. Stream's own
 * attempts are further out, and hear nothing of that.
 */
final class RetryingChannel implements MessageChannel, Delivery {

    private static final ThreadLocal<@Nullable RetryingChannel> CURRENT = new ThreadLocal<>();
    private static final ThreadLocal<@Nullable GivenBack> GIVEN_BACK = new ThreadLocal<>();

    /** A deserializer's object that a try may have changed. Stream's further attempts must not run with it. */
    private record GivenBack(Object payload, MessageGivenBackException reason) {}

    private final InputBinding binding;
    private final MessageProducer endpoint;
    private final MessageChannel channel;
    private final Listeners listeners;

    RetryingChannel(InputBinding binding, MessageProducer endpoint, Listeners listeners) {
        this.binding = binding;
        this.endpoint = endpoint;
        channel = Objects.requireNonNull(endpoint.getOutputChannel());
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
        while (true) {
            Object copy = copyOf(message.getPayload());
            CURRENT.set(this);
            try {
                return channel.send(copy == null ? message : new GenericMessage<>(copy, message.getHeaders()), timeout);
            } catch (RuntimeException e) {
                FailureKind kind = listeners.kindOf(e);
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
