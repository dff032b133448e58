package io.lockonce.support.messaging.jms;

import io.lockonce.support.messaging.Delivery;
import io.lockonce.support.messaging.Listener;
import io.lockonce.support.messaging.ListenerMethod;
import io.lockonce.support.messaging.Messages;
import io.lockonce.support.messaging.UnknownContainer;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import jakarta.jms.Session;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.core.MethodParameter;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.listener.SessionAwareMessageListener;

/** A method that a JMS container calls. */
final class JmsMethod implements Listener {

    private final ListenerMethod method;
    private final UnknownContainer unknownContainer;

    private JmsMethod(ListenerMethod method) {
        this.method = method;
        unknownContainer = new UnknownContainer(method, "org.springframework.jms.listener.");
    }

    static Optional<Listener> recognise(ListenerMethod candidate) {
        Class<?> bean = candidate.advised().beanClass();
        boolean listens = candidate.advised().methodAnnotations().isPresent(JmsListener.class)
                || ((MessageListener.class.isAssignableFrom(bean)
                                || SessionAwareMessageListener.class.isAssignableFrom(bean))
                        && isCallback(candidate.advised().method()));
        return listens ? Optional.of(new JmsMethod(candidate)) : Optional.empty();
    }

    /** Tells whether a container calls this method of a bean that implements a listener interface. */
    static boolean isCallback(Method method) {
        Class<?>[] types = method.getParameterTypes();
        return method.getName().equals("onMessage")
                && (types.length == 1 || (types.length == 2 && types[1] == Session.class))
                && Message.class.isAssignableFrom(types[0]);
    }

    ListenerMethod method() {
        return method;
    }

    @Override
    public boolean isPayload(MethodParameter parameter) {
        return Messages.isPayload(parameter, method, Message.class, List.of(Session.class));
    }

    @Override
    public @Nullable Object bodyOf(@Nullable Object argument) {
        Object payload = Messages.payloadOf(argument);
        return payload instanceof Message message ? MessageBodies.read(message) : payload;
    }

    @Override
    public Delivery open(ProxyMethodInvocation call) {
        JmsDelivery delivery = JmsDelivery.current();
        if (delivery == null) {
            return unknownContainer.open();
        }
        // Another listener may call this method as it would any other.
        return delivery.isFor(this) ? delivery : () -> false;
    }
}
