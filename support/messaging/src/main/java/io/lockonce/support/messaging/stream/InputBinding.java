package io.lockonce.support.messaging.stream;

import io.lockonce.support.messaging.ListenerMethod;
import io.lockonce.support.messaging.Listeners;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.cloud.stream.binder.AbstractMessageChannelBinder;
import org.springframework.cloud.stream.binder.BinderFactory;
import org.springframework.cloud.stream.config.BindingServiceProperties;
import org.springframework.cloud.stream.config.ConsumerEndpointCustomizer;
import org.springframework.integration.channel.AbstractSubscribableChannel;
import org.springframework.integration.core.MessageProducer;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageChannel;
import org.springframework.messaging.MessageHandler;
import org.springframework.messaging.support.ChannelInterceptor;
import org.springframework.util.StringUtils;

/** An input binding that calls an annotated function. No other binding is touched. */
final class InputBinding {

    /** The binder's setting that has no getter. */
    static final String CUSTOMIZER = "consumerCustomizer";

    private static final Logger log = LoggerFactory.getLogger(InputBinding.class);

    private final String name;
    private final ListableBeanFactory beans;
    private final BinderKind binder;
    private final boolean batch;
    private final int earlyAttempts;

    /** Whether other functions may get the payload before the annotated one. */
    private final boolean chain;

    private volatile boolean idempotent;
    private volatile boolean ordered;

    /** What would stop the binding from dropping a failed message, or null if it keeps them. */
    private final @Nullable String howToKeep;

    private final ChannelInterceptor errorBypass = new ErrorBypass();

    InputBinding(String name, ListableBeanFactory beans, StreamProperties properties, boolean chain) {
        this.name = name;
        this.beans = beans;
        this.chain = chain;
        earlyAttempts = properties.earlyAttempts();
        boolean requireDeadLetters = properties.requireDeadLetters();
        BindingServiceProperties settings = beans.getBean(BindingServiceProperties.class);
        Object maker = beans.getBean(BinderFactory.class).getBinder(settings.getBinder(name), MessageChannel.class);
        binder = BinderKind.of(maker, name);
        batch = settings.getConsumerProperties(name).isBatchMode();
        if (binder instanceof BinderKind.Other) {
            log.warn("The binder of {} is neither Kafka's nor RabbitMQ's. Make sure that it keeps what fails.", name);
        }
        howToKeep = requireDeadLetters && !(binder instanceof BinderKind.Other) ? howToKeep(settings) : null;
        if (maker instanceof AbstractMessageChannelBinder<?, ?, ?> endpoints) {
            watch(endpoints, requireDeadLetters);
        }
    }

    /** Prepares each endpoint that the binder makes for this binding, after the application has customised it. */
    @SuppressWarnings("unchecked") // It is the field's type.
    private void watch(AbstractMessageChannelBinder<?, ?, ?> endpoints, boolean requireDeadLetters) {
        MessageChannel channel = beans.getBean(name, MessageChannel.class);
        ConsumerEndpointCustomizer<MessageProducer> earlier = (ConsumerEndpointCustomizer<MessageProducer>)
                Objects.requireNonNull(new DirectFieldAccessor(endpoints).getPropertyValue(CUSTOMIZER));
        endpoints.setConsumerEndpointCustomizer((MessageProducer endpoint, String destination, String group) -> {
            boolean own = channel.equals(endpoint.getOutputChannel());
            earlier.configure(endpoint, destination, group);
            if (own) {
                EarlyEvents early = batch
                        ? null
                        : binder.earlyEvents(endpoint, beans, earlyAttempts, idempotent && requireDeadLetters);
                if (early == null && ordered && requireDeadLetters) {
                    log.warn(
                            "With the settings of the binding {}, an early event cannot wait, and counts as failed.",
                            name);
                }
                endpoint.setOutputChannel(new RetryingChannel(this, endpoint, early, beans.getBean(Listeners.class)));
                binder.prepare(endpoint, beans, requireDeadLetters);
                interceptErrors(endpoint, requireDeadLetters && !dropsFailures());
            }
        });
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
        idempotent = idempotent || method.idempotent();
        ordered = ordered || method.ordering() != null;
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

    private void interceptErrors(Object endpoint, boolean hasDeadLetters) {
        for (String channel : beans.getBeanNamesForType(MessageChannel.class)) {
            if (channel.endsWith("." + name + ".errors")
                    && beans.getBean(channel) instanceof AbstractSubscribableChannel errors
                    && !errors.getInterceptors().contains(errorBypass)) {
                errors.addInterceptor(0, errorBypass);
                if (hasDeadLetters) {
                    confirmDeadLetters(endpoint, errors, channel + ".handler");
                }
            }
        }
    }

    private void confirmDeadLetters(Object endpoint, AbstractSubscribableChannel errors, String bindersHandler) {
        ChannelInterceptor check = binder.deadLetterCheck();
        if (check != null) {
            errors.addInterceptor(check);
        }
        MessageHandler handler = binder.deadLetterHandler(endpoint);
        if (handler != null) {
            errors.unsubscribe(beans.getBean(bindersHandler, MessageHandler.class));
            errors.subscribe(handler);
        }
    }

    String name() {
        return name;
    }

    boolean isChain() {
        return chain;
    }

    boolean dropsFailures() {
        return howToKeep != null;
    }

    /** Returns what to throw, so that the message stays with the broker. */
    RuntimeException giveBack(MessageGivenBackException reason) {
        return binder.giveBack(reason);
    }

    /** Keeps a message that is given back from the error channel, which would drop it or make it a dead letter. */
    private final class ErrorBypass implements ChannelInterceptor {
        @Override
        public Message<?> preSend(Message<?> message, MessageChannel channel) {
            if (message.getPayload() instanceof Throwable failure) {
                Listeners.causes(failure)
                        .filter(MessageGivenBackException.class::isInstance)
                        .findFirst()
                        .ifPresent(reason -> {
                            RetryingChannel.forgetGivenBack();
                            throw giveBack((MessageGivenBackException) reason);
                        });
            }
            return message;
        }
    }
}
