package io.lockonce.support.messaging.rocketmq;

import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.Supertypes;
import io.lockonce.support.messaging.Delivery;
import io.lockonce.support.messaging.Listener;
import io.lockonce.support.messaging.ListenerMethod;
import java.util.List;
import java.util.Set;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyContext;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyStatus;
import org.apache.rocketmq.client.consumer.listener.ConsumeOrderlyContext;
import org.apache.rocketmq.client.consumer.listener.ConsumeOrderlyStatus;
import org.apache.rocketmq.common.message.Message;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.MergedAnnotation;

/** A method that the classic client calls: through its Spring starter, or as one of its own listeners. */
final class ClassicMethod implements Listener {

    // By name, since the starter may be absent.
    private static final String STARTER_ANNOTATION = "org.apache.rocketmq.spring.annotation.RocketMQMessageListener";
    private static final Set<String> STARTER_LISTENERS = Set.of(
            "org.apache.rocketmq.spring.core.RocketMQListener",
            "org.apache.rocketmq.spring.core.RocketMQReplyListener");

    private static final Set<Class<?>> STATUSES = Set.of(ConsumeConcurrentlyStatus.class, ConsumeOrderlyStatus.class);
    private static final Set<Class<?>> CONTEXTS = Set.of(ConsumeConcurrentlyContext.class, ConsumeOrderlyContext.class);

    private final List<ClassicConsumer> consumers;
    private final Traits traits;

    /**
     * What is the same in every call of the method.
     *
     * @param group known only from the starter's annotation. Stored keys depend on that.
     * @param takesBatch whether it has the parameters of the client's own listeners
     */
    record Traits(@Nullable String group, boolean returnsStatus, boolean takesBatch, boolean idempotent) {}

    ClassicMethod(ListenerMethod listener, List<ClassicConsumer> consumers) {
        this.consumers = consumers;
        AdvisedMethod method = listener.advised();
        MergedAnnotation<?> annotation = method.classAnnotations().get(STARTER_ANNOTATION);
        Class<?>[] types = method.method().getParameterTypes();
        traits = new Traits(
                isStarters(method) && annotation.isPresent()
                        ? method.resolve(annotation.getString("consumerGroup"))
                        : null,
                returnsStatus(method),
                returnsStatus(method) && types.length == 2 && types[0] == List.class && CONTEXTS.contains(types[1]),
                listener.idempotent());
    }

    static boolean isListener(AdvisedMethod method) {
        return isStarters(method) || returnsStatus(method);
    }

    @Override
    public boolean isPayload(MethodParameter parameter) {
        return !CONTEXTS.contains(parameter.getParameterType());
    }

    @Override
    public @Nullable Object bodyOf(@Nullable Object argument) {
        return argument instanceof Message message ? message.getBody() : argument;
    }

    @Override
    public Delivery open(ProxyMethodInvocation call) {
        return new ClassicDelivery(traits, ClassicCall.of(call, traits.takesBatch(), consumers), call);
    }

    private static boolean isStarters(AdvisedMethod method) {
        return method.method().getName().equals("onMessage")
                && Supertypes.isAnyOf(method.beanClass(), STARTER_LISTENERS);
    }

    private static boolean returnsStatus(AdvisedMethod method) {
        return STATUSES.contains(method.returnType().toClass());
    }
}
