package io.lockonce.support.messaging.stream;

import io.lockonce.support.messaging.ListenerMethod;
import io.lockonce.support.messaging.Listeners;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.cloud.stream.binder.BinderFactory;
import org.springframework.cloud.stream.binder.Binding;
import org.springframework.cloud.stream.config.BindingServiceProperties;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageChannel;
import org.springframework.messaging.support.ChannelInterceptor;
import org.springframework.messaging.support.InterceptableChannel;
import org.springframework.util.StringUtils;

/** An input binding that calls an annotated function. No other binding is touched. */
final class InputBinding {

    private static final Logger log = LoggerFactory.getLogger(InputBinding.class);

    private final String name;
    private final ListableBeanFactory beans;
    private final BinderKind binder;
    private final boolean batch;

    /** What would stop the binding from dropping a failed message, or null if it keeps them. */
    private final @Nullable String howToKeep;

    @SuppressWarnings("ThreadLocalUsage") // There are few bindings, and each call removes its value.
    private final ThreadLocal<@Nullable Message<?>> delivering = new ThreadLocal<>();

    private final ChannelInterceptor errorBypass = new ErrorBypass();

    /** One for each destination, and more if it is bound again. */
    private final List<Binding<?>> consumers = new CopyOnWriteArrayList<>();

    InputBinding(String name, ListableBeanFactory beans, boolean requireDeadLetters) {
        this.name = name;
        this.beans = beans;
        BindingServiceProperties settings = beans.getBean(BindingServiceProperties.class);
        binder = BinderKind.of(
                beans.getBean(BinderFactory.class).getBinder(settings.getBinder(name), MessageChannel.class), name);
        batch = settings.getConsumerProperties(name).isBatchMode();
        if (binder instanceof BinderKind.Other) {
            log.warn("The binder of {} is neither Kafka's nor RabbitMQ's. Make sure that it keeps what fails.", name);
        }
        howToKeep = requireDeadLetters && !(binder instanceof BinderKind.Other) ? howToKeep(settings) : null;
        beans.getBean(name, InterceptableChannel.class).addInterceptor(new DeliveryTracker());
    }

    private @Nullable String howToKeep(BindingServiceProperties settings) {
        String prefix = "spring.cloud.stream.bindings." + name;
        if (StringUtils.hasText(settings.getBindingProperties(name).getErrorHandlerDefinition())) {
            return "Remove " + prefix + ".error-handler-definition, which takes the place of the dead letters.";
        }
        if (!StringUtils.hasText(settings.getGroup(name))) {
            return "Set " + prefix + ".group, and turn on the binder's dead letters.";
        }
        String missing = binder.missingDeadLetterSetting(name);
        return missing == null ? null : "Set " + missing + "=true.";
    }

    /** Fails start-up if the binding could lose a message of this function's. */
    void check(ListenerMethod method) {
        String acknowledgement = binder.acknowledgementSetting();
        if (acknowledgement != null) {
            throw method.refuse(
                    "is bound to " + name + ", whose container does not acknowledge after the commit.",
                    "Remove the binding's " + acknowledgement + ", and the function's own acknowledgement.");
        }
        if (binder.isTransactional()) {
            throw method.refuse(
                    "is bound to " + name + " in a Kafka transaction, which commits after the work and can fail alone.",
                    "Read it through a binder without transactions, and publish through an outbox table.");
        }
        if (batch && method.singleMessages()) {
            throw method.refuse(
                    "is bound to " + name + " in batch mode, where one failure would fail good messages too.",
                    "Remove the binding's batch-mode, and take one message.");
        }
        if (method.ordering() != null && howToKeep != null) {
            throw method.advised()
                    .refuse(
                            method.ordering(),
                            "is bound to " + name + " with no dead letters, so an early event would be dropped.",
                            howToKeep + " If your own error handling keeps failed messages, set"
                                    + " lockonce.listener.stream.require-dead-letters=false instead.");
        }
    }

    /** Takes note of a consumer that the binder has just made, with a new error channel. */
    void attach(Binding<?> consumer) {
        consumers.add(consumer);
        for (String channel : beans.getBeanNamesForType(MessageChannel.class)) {
            if (channel.endsWith("." + name + ".errors")
                    && beans.getBean(channel) instanceof InterceptableChannel errors
                    && !errors.getInterceptors().contains(errorBypass)) {
                errors.addInterceptor(0, errorBypass);
            }
        }
    }

    boolean isDelivering() {
        return delivering.get() != null;
    }

    boolean dropsFailures() {
        return howToKeep != null;
    }

    boolean isStopped() {
        return !consumers.isEmpty() && consumers.stream().noneMatch(Binding::isRunning);
    }

    /** Throws, so that the message stays with the broker. */
    void giveBack(MessageGivenBackException reason) {
        binder.giveBack(reason);
    }

    /** Tells this binding's calls from all others. Its channel calls the function on the sender's thread. */
    private final class DeliveryTracker implements ChannelInterceptor {
        @Override
        public Message<?> preSend(Message<?> message, MessageChannel channel) {
            delivering.set(message);
            return message;
        }

        @Override
        public void afterSendCompletion(
                Message<?> message, MessageChannel channel, boolean sent, @Nullable Exception failure) {
            delivering.remove();
        }
    }

    /** Keeps a message that is given back from the error channel, which would drop it or make it a dead letter. */
    private final class ErrorBypass implements ChannelInterceptor {
        @Override
        public Message<?> preSend(Message<?> message, MessageChannel channel) {
            if (message.getPayload() instanceof Throwable failure) {
                Listeners.causes(failure)
                        .filter(MessageGivenBackException.class::isInstance)
                        .findFirst()
                        .ifPresent(reason -> giveBack((MessageGivenBackException) reason));
            }
            return message;
        }
    }
}
