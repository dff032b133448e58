package io.lockonce.support.messaging.rocketmq;

import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.Supertypes;
import io.lockonce.support.messaging.Delivery;
import io.lockonce.support.messaging.Listener;
import io.lockonce.support.messaging.ListenerMethod;
import io.lockonce.support.messaging.Listeners;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;

/** A method that RocketMQ calls: through its Spring starter, or as one of the client's own listeners. */
final class RocketMethod implements Listener {
    private static final String LISTENER = "org.apache.rocketmq.spring.annotation.RocketMQMessageListener";
    private static final String MESSAGE = "org.apache.rocketmq.common.message.Message";
    private static final String CLIENT = "org.apache.rocketmq.client.consumer.listener.";
    private static final Set<String> STATUSES = Set.of(
            CLIENT + "ConsumeConcurrentlyStatus",
            CLIENT + "ConsumeOrderlyStatus",
            "org.apache.rocketmq.client.apis.consumer.ConsumeResult");
    private static final Set<String> CONSUMED = Set.of("CONSUME_SUCCESS", "SUCCESS", "COMMIT");

    private final @Nullable String group;
    private final boolean returnsStatus;
    private final boolean batch;

    private RocketMethod(AdvisedMethod method, @Nullable String group) {
        this.group = group;
        returnsStatus = returnsStatus(method);
        batch = returnsStatus
                && method.method().getName().equals("consumeMessage")
                && Supertypes.isAnyOf(method.beanClass(), Set.of(CLIENT + "MessageListener"));
    }

    static Optional<Listener> recognise(ListenerMethod candidate) {
        AdvisedMethod method = candidate.advised();
        MergedAnnotation<?> listener = MergedAnnotations.from(
                        method.beanClass(), MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                .get(LISTENER);
        if (!listener.isPresent() || !method.method().getName().equals("onMessage")) {
            return returnsStatus(method) ? Optional.of(new RocketMethod(method, null)) : Optional.empty();
        }
        if (candidate.singleMessages() && is(listener, "messageModel", "BROADCASTING")) {
            throw candidate.refuse(
                    "listens to a broadcast, which every instance must handle and which is never redelivered.",
                    "Use the message model CLUSTERING.");
        }
        if (candidate.ordering() != null
                && is(listener, "consumeMode", "ORDERLY")
                && listener.getInt("maxReconsumeTimes") < 0) {
            throw method.refuse(
                    candidate.ordering(),
                    "consumes in order and retries for ever, so an early event would block the one that it waits for.",
                    "Use the consume mode CONCURRENTLY, or set maxReconsumeTimes so that it goes to the dead letters.");
        }
        return Optional.of(new RocketMethod(method, method.resolve(listener.getString("consumerGroup"))));
    }

    @Override
    public boolean isPayload(MethodParameter parameter) {
        return !parameter.getParameterType().getName().startsWith(CLIENT);
    }

    @Override
    public @Nullable Object bodyOf(@Nullable Object argument) {
        return argument != null && Supertypes.isAnyOf(argument.getClass(), Set.of(MESSAGE))
                ? new BeanWrapperImpl(argument).getPropertyValue("body")
                : argument;
    }

    @Override
    public Delivery open(ProxyMethodInvocation call) {
        return new Delivery() {
            @Override
            public @Nullable String group() {
                return group;
            }

            @Override
            public boolean isBatch() {
                return batch;
            }

            @Override
            public boolean isFromContainer() {
                return Listeners.isCalledBy("org.apache.rocketmq.client.");
            }

            @Override
            public boolean asksForRedelivery(@Nullable Object result) {
                return returnsStatus && !(result instanceof Enum<?> status && CONSUMED.contains(status.name()));
            }
        };
    }

    private static boolean returnsStatus(AdvisedMethod method) {
        return STATUSES.contains(method.returnType().toClass().getName());
    }

    private static boolean is(MergedAnnotation<?> listener, String attribute, String constant) {
        return listener.getValue(attribute).orElseThrow() instanceof Enum<?> value
                && value.name().equals(constant);
    }
}
