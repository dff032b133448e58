package io.lockonce.support.messaging.rabbit;

import com.rabbitmq.client.Channel;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.messaging.Delivery;
import io.lockonce.support.messaging.Listener;
import io.lockonce.support.messaging.ListenerMethod;
import io.lockonce.support.messaging.Messages;
import io.lockonce.support.messaging.UnknownContainer;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.MessageListener;
import org.springframework.amqp.core.MessageProperties;
import org.springframework.amqp.rabbit.annotation.RabbitHandler;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;

/** A method that Spring AMQP calls. */
final class RabbitMethod implements Listener {

    private final ListenerMethod method;
    private final UnknownContainer unknownContainer;

    private RabbitMethod(ListenerMethod method) {
        this.method = method;
        unknownContainer = new UnknownContainer(method, "org.springframework.amqp.rabbit.listener.");
    }

    static Optional<Listener> recognise(ListenerMethod candidate) {
        Method method = candidate.advised().method();
        boolean listens = candidate.advised().methodAnnotations().isPresent(RabbitListener.class)
                || isHandler(method)
                || (MessageListener.class.isAssignableFrom(candidate.advised().beanClass()) && isCallback(method));
        return listens ? Optional.of(new RabbitMethod(candidate)) : Optional.empty();
    }

    static boolean isHandler(Method method) {
        return AnnotatedElementUtils.hasAnnotation(method, RabbitHandler.class);
    }

    /** Tells whether a container calls this method of a {@link MessageListener}. */
    static boolean isCallback(Method method) {
        List<Class<?>> types = List.of(method.getParameterTypes());
        Class<?> first = method.getName().equals("onMessage") ? Message.class : List.class;
        return List.of("onMessage", "onMessageBatch").contains(method.getName())
                && (types.equals(List.of(first)) || types.equals(List.of(first, Channel.class)));
    }

    ListenerMethod method() {
        return method;
    }

    /** Tells whether its container calls this method, on the consumer's thread, for a message with this target. */
    boolean expectsCall(@Nullable Method target, boolean batch) {
        AdvisedMethod advised = method.advised();
        Method own = advised.method();
        if (advised.isAnnotated(Async.class.getName())) {
            return false;
        }
        if (isHandler(own)) {
            return target == null || own.equals(AopUtils.getMostSpecificMethod(target, advised.beanClass()));
        }
        return advised.methodAnnotations().isPresent(RabbitListener.class)
                || own.getName().equals(batch ? "onMessageBatch" : "onMessage");
    }

    @Override
    public boolean isPayload(MethodParameter parameter) {
        return Messages.isPayload(parameter, method, Message.class, List.of(Channel.class, MessageProperties.class));
    }

    @Override
    public @Nullable Object bodyOf(@Nullable Object argument) {
        return argument instanceof Message message ? message.getBody() : Messages.payloadOf(argument);
    }

    @Override
    public Delivery open(ProxyMethodInvocation call) {
        RabbitDelivery delivery = RabbitDelivery.current();
        if (delivery == null) {
            return unknownContainer.open();
        }
        // Another listener may call this method as it would any other.
        return delivery.begin(this, call.getArguments()) ? delivery : () -> false;
    }
}
