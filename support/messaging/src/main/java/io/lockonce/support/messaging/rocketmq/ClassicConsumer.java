package io.lockonce.support.messaging.rocketmq;

import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.messaging.ListenerMethod;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.consumer.listener.MessageListenerOrderly;
import org.apache.rocketmq.client.hook.ConsumeMessageContext;
import org.apache.rocketmq.client.hook.ConsumeMessageHook;
import org.apache.rocketmq.client.impl.consumer.DefaultMQPushConsumerImpl;
import org.apache.rocketmq.client.impl.consumer.ProcessQueue;
import org.apache.rocketmq.common.message.MessageExt;
import org.apache.rocketmq.common.message.MessageQueue;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.util.ClassUtils;

/** What Lockonce needs to know of one of the classic client's push consumers. */
final class ClassicConsumer {

    private final DefaultMQPushConsumer client;
    private final DefaultMQPushConsumerImpl implementation;
    private final Supplier<@Nullable Object> listener;
    private final Function<MessageExt, @Nullable Object> converter;

    @SuppressWarnings("ThreadLocalUsage") // There are few consumers, and each call removes its value.
    private final ThreadLocal<@Nullable ConsumeMessageContext> consuming = new ThreadLocal<>();

    /** Takes the client, what gives the listener bean, which may be registered later, and what makes its argument. */
    @SuppressWarnings("deprecation") // There is no other way to the queues. A client without it fails here.
    ClassicConsumer(
            DefaultMQPushConsumer client,
            Supplier<@Nullable Object> listener,
            Function<MessageExt, @Nullable Object> converter) {
        this.converter = converter;
        this.client = client;
        implementation = client.getDefaultMQPushConsumerImpl();
        this.listener = listener;
    }

    /** Fails start-up if this consumer calls the method, and would lose or block messages. */
    void check(ListenerMethod method) {
        Object bean = listener.get();
        if (bean == null
                || ClassUtils.getUserClass(AopProxyUtils.ultimateTargetClass(bean))
                        != method.advised().beanClass()) {
            return;
        }
        if (method.idempotent() && isBroadcasting()) {
            throw method.refuse(
                    "listens to a broadcast, which every instance must handle and which is never redelivered.",
                    "Use the message model CLUSTERING.");
        }
        if (method.ordering() != null && isOrderly() && client.getMaxReconsumeTimes() < 0) {
            AdvisedMethod advised = method.advised();
            throw advised.refuse(
                    method.ordering(),
                    "consumes in order and retries for ever, so an early event would block the one that it waits for.",
                    "Use the consume mode CONCURRENTLY, or set maxReconsumeTimes so that it goes to the dead letters.");
        }
    }

    boolean uses(DefaultMQPushConsumer other) {
        return client == other;
    }

    boolean calls(Object proxy) {
        return listener.get() == proxy;
    }

    @Nullable
    Object convert(MessageExt message) {
        return converter.apply(message);
    }

    /** Notes each thread's messages, for listeners that are given only a converted body. Call it before the start. */
    void trackMessages() {
        implementation.registerConsumeMessageHook(new ConsumeMessageHook() {
            @Override
            public String hookName() {
                return "lockonce";
            }

            @Override
            public void consumeMessageBefore(ConsumeMessageContext context) {
                consuming.set(context);
            }

            @Override
            public void consumeMessageAfter(ConsumeMessageContext context) {
                consuming.remove();
            }
        });
    }

    /** Returns what this thread is consuming, if {@linkplain #trackMessages that is noted}. */
    @Nullable
    ConsumeMessageContext consuming() {
        return consuming.get();
    }

    /** Returns the messages that have been fetched from the queue, or null if the queue is not this consumer's. */
    @Nullable
    ProcessQueue fetchedFrom(MessageQueue queue) {
        return implementation.getRebalanceImpl().getProcessQueueTable().get(queue);
    }

    boolean isOrderly() {
        return client.getMessageListener() instanceof MessageListenerOrderly;
    }

    boolean isBroadcasting() {
        // By name, since the enum's package differs between the client's versions.
        return new BeanWrapperImpl(client).getPropertyValue("messageModel") instanceof Enum<?> model
                && model.name().equals("BROADCASTING");
    }
}
