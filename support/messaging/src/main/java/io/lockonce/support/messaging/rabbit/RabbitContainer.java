package io.lockonce.support.messaging.rabbit;

import com.rabbitmq.client.Channel;
import io.lockonce.support.SetupException;
import io.lockonce.support.messaging.Escape;
import io.lockonce.support.messaging.ListenerMethod;
import io.lockonce.support.messaging.Listeners;
import io.lockonce.support.messaging.Retries;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.AmqpException;
import org.springframework.amqp.core.AcknowledgeMode;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.MessageListener;
import org.springframework.amqp.core.MessagePostProcessor;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.SimpleMessageListenerContainer;
import org.springframework.amqp.support.postprocessor.AbstractDecompressingPostProcessor;
import org.springframework.amqp.support.postprocessor.DelegatingDecompressingPostProcessor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.ConcurrentReferenceHashMap;
import org.springframework.util.ErrorHandler;

/**
 * A container with an annotated listener. This is its outermost advice, so it is outside the application's retries and
 * the listener's own error handler. It can therefore spare them a failure that is not the message's fault, and can see
 * when they drop a message.
 */
final class RabbitContainer implements MethodInterceptor {

    private static final String ADVICE = "adviceChain";
    private static final String REQUEUES = "defaultRequeueRejected";
    private static final String TRANSACTION_MANAGER = "transactionManager";
    private static final String POST_PROCESSORS = "afterReceivePostProcessors";

    /** The container's settings that have no public getter. */
    static final List<String> FIELDS = List.of(ADVICE, REQUEUES, TRANSACTION_MANAGER, POST_PROCESSORS);

    /** The exception that this thread is throwing to its container, if the error handler need not see it. */
    private static final ThreadLocal<@Nullable Throwable> HANDLED = new ThreadLocal<>();

    private final AbstractMessageListenerContainer container;
    private final List<RabbitMethod> methods;
    private final String description;
    private final Listeners listeners;
    private final DeadLetters deadLetters;
    private final RabbitListenerProperties properties;
    private final @Nullable ErrorHandler errorHandler;
    private final boolean splitsBatches;
    private boolean transformsMessages;

    /** The messages that have been rolled back so that a copy can replace them. The garbage collector prunes it. */
    private final Map<List<?>, MessageSettler.Failure> rolledBack = new ConcurrentReferenceHashMap<>();

    private final ReplacedParts replacedParts = new ReplacedParts();

    RabbitContainer(AbstractMessageListenerContainer container, List<RabbitMethod> methods, ListableBeanFactory beans) {
        this.container = container;
        this.methods = methods;
        ListenerMethod first = methods.get(0).method();
        description = first.advised().describe(first.annotation());
        listeners = beans.getBean(Listeners.class);
        properties = beans.getBean(RabbitListenerProperties.class);
        deadLetters = new DeadLetters(beans, properties);
        errorHandler = container.getErrorHandler();
        splitsBatches = methods.stream().anyMatch(each -> each.method().singleMessages());
    }

    /**
     * Puts this advice on the container, which must not have been initialised.
     *
     * @throws SetupException if a message could be lost
     */
    void install() {
        // A version that lacks a field fails now, and not when a message does.
        FIELDS.forEach(this::field);
        methods.forEach(each -> check(each.method()));
        Advice[] chain = (Advice[]) Objects.requireNonNull(field(ADVICE));
        List<Advice> all = new ArrayList<>(List.of(chain));
        all.add(0, this);
        all.add((MethodInterceptor) RabbitContainer::catchEscape);
        container.setAdviceChain(all.toArray(Advice[]::new));
        keepWhatArrives();
        if (container instanceof SimpleMessageListenerContainer simple && !simple.isConsumerBatchEnabled()) {
            // The container settles that many messages together, so a failed one would take committed ones with it.
            simple.setBatchSize(1);
        }
        container.setErrorHandler(thrown -> {
            boolean handled = thrown.equals(HANDLED.get());
            HANDLED.remove();
            if (!handled && errorHandler != null) {
                errorHandler.handleError(thrown);
            }
        });
    }

    /** The innermost advice. The delivery has noted the failure, which the application's advice must not see. */
    private static @Nullable Object catchEscape(MethodInvocation call) throws Throwable {
        try {
            return call.proceed();
        } catch (Escape noted) {
            return null;
        }
    }

    private void keepWhatArrives() {
        List<MessagePostProcessor> processors = field(POST_PROCESSORS) instanceof Collection<?> all
                ? all.stream().map(MessagePostProcessor.class::cast).toList()
                : List.of();
        transformsMessages = !processors.stream()
                .allMatch(each -> each instanceof AbstractDecompressingPostProcessor
                        || each instanceof DelegatingDecompressingPostProcessor);
        if (transformsMessages) {
            container.setAfterReceivePostProcessors(ProcessedMessage.through(processors));
        }
    }

    /**
     * Asks RabbitMQ whether an early event could be sent anywhere. A broker that is down does not fail start-up.
     *
     * @throws SetupException if it could only be requeued, in front of the event that it waits for
     */
    void checkPermission() {
        ListenerMethod method = methods.stream()
                .map(RabbitMethod::method)
                .filter(each -> each.ordering() != null)
                .findFirst()
                .orElse(null);
        if (method == null || (hasDeadLetterExchanges() && !container.isConsumerBatchEnabled())) {
            return;
        }
        try {
            new RabbitTemplate(container.getConnectionFactory()).execute(channel -> {
                ConfirmedChannel.use(channel.getConnection(), ConfirmedChannel::sendToNoQueue);
                return true;
            });
        } catch (AmqpException e) {
            if (Listeners.causes(e)
                    .anyMatch(each -> String.valueOf(each.getMessage()).contains("access to exchange"))) {
                throw method.advised()
                        .refuse(
                                Objects.requireNonNull(method.ordering()),
                                "cannot send an early event to the back of its queue, so it would block the one"
                                        + " that it waits for.",
                                "Give the RabbitMQ user permission to write to amq.default.");
            }
        }
    }

    private boolean hasDeadLetterExchanges() {
        return Stream.of(container.getQueueNames()).allMatch(deadLetters::hasExchange);
    }

    private void check(ListenerMethod method) {
        if (container.getAcknowledgeMode() == AcknowledgeMode.NONE) {
            throw method.refuse(
                    "listens with the acknowledge mode NONE, so RabbitMQ forgets a message before it has taken effect.",
                    "Use the acknowledge mode AUTO.");
        }
        if (method.singleMessages() && isTransacted() && container.isConsumerBatchEnabled()) {
            throw method.refuse(
                    "takes a batch on a transacted channel, where one bad message would take the others with it.",
                    "Take one message at a time.");
        }
        if (method.singleMessages() && !method.idempotent() && container.isConsumerBatchEnabled() && !isManual()) {
            throw method.refuse(
                    "locks for one message of a batch at a time. After a failure the whole batch would come again, and"
                            + " repeat the work that has committed.",
                    "Lock for the whole batch, with a key such as \"#events.![account]\".");
        }
        if (repliesLater(method) && !requeuesByDefault() && !hasDeadLetterExchanges()) {
            throw method.refuse(
                    "is asynchronous, and its container drops a message whose result fails.",
                    "Set default-requeue-rejected to true.");
        }
    }

    /** Advises {@code invokeListener(channel, data)}, whose data is a message or a list of them. */
    @Override
    public @Nullable Object invoke(MethodInvocation invocation) {
        ProxyMethodInvocation call = (ProxyMethodInvocation) invocation;
        Channel channel = (Channel) Objects.requireNonNull(call.getArguments()[0]);
        Object data = Objects.requireNonNull(call.getArguments()[1]);
        if (!splitsBatches || !(data instanceof List<?> batch) || batch.size() < 2) {
            new RabbitDelivery(this, channel, data, false).run(call);
            return null;
        }
        // Split here, the batch meets retries and error handlers one message at a time.
        long lastTag =
                ((Message) batch.get(batch.size() - 1)).getMessageProperties().getDeliveryTag();
        long failedTag = -1;
        for (Object message : batch) {
            RabbitDelivery delivery = new RabbitDelivery(this, channel, List.of(message), true);
            if (delivery.tag() == failedTag) {
                // Messages that a producer has packed share a tag, and come again together.
                continue;
            }
            RuntimeException thrown = null;
            try {
                delivery.run(call);
            } catch (RuntimeException e) {
                if (delivery.tag() == lastTag || delivery.isStopping()) {
                    throw handled(e);
                }
                thrown = e;
                failedTag = delivery.tag();
            }
            if (delivery.tag() != lastTag && !isManual()) {
                // The container settles the last tag, and with it all that are still open.
                delivery.settleAlone(thrown);
            }
        }
        return null;
    }

    /** Calls the container's error handler ahead of the container, and returns the exception that then counts. */
    RuntimeException afterErrorHandler(RuntimeException thrown) {
        try {
            if (errorHandler != null && container.isActive()) {
                errorHandler.handleError(thrown);
            }
            return thrown;
        } catch (RuntimeException replacement) {
            return replacement;
        }
    }

    /** Returns the exception, which the error handler will not see when it is thrown to the container. */
    static RuntimeException handled(RuntimeException thrown) {
        HANDLED.set(thrown);
        return thrown;
    }

    boolean calls(RabbitMethod method) {
        return methods.contains(method);
    }

    /** Tells whether the message should have reached an annotated method on this thread. */
    boolean expectsCall(ReceivedMessage message, boolean batch) {
        return methods.stream().anyMatch(each -> each.expectsCall(message.targetMethod(), batch));
    }

    DeadLetters deadLetters() {
        return deadLetters;
    }

    Map<List<?>, MessageSettler.Failure> rolledBack() {
        return rolledBack;
    }

    ReplacedParts replacedParts() {
        return replacedParts;
    }

    Retries retries(BooleanSupplier stopping) {
        return listeners.retries(description, stopping);
    }

    int earlyAttempts() {
        return properties.earlyAttempts();
    }

    boolean isStopping() {
        return !container.isActive();
    }

    boolean isManual() {
        return container.getAcknowledgeMode().isManual();
    }

    boolean isTransacted() {
        return container.isChannelTransacted() || field(TRANSACTION_MANAGER) != null;
    }

    boolean requeuesByDefault() {
        return Boolean.TRUE.equals(field(REQUEUES));
    }

    /** Tells whether the method returns a future or the like, whose message Spring AMQP settles when it completes. */
    boolean repliesLater(ListenerMethod method) {
        MessageListener listener = container.getMessageListener();
        return listener != null
                && listener.isAsyncReplies()
                && method.advised().method().getReturnType() != void.class;
    }

    /** Tells whether a copy would come through the container again. One part of an encrypted pack would not. */
    boolean acceptsCopyOf(ReceivedMessage message) {
        return !message.isFromStream() && (!transformsMessages || message.isSentAsArrived());
    }

    private @Nullable Object field(String name) {
        return new DirectFieldAccessor(container).getPropertyValue(name);
    }
}
