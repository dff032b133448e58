package io.lockonce.support.messaging.jms;

import jakarta.jms.BytesMessage;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.function.Predicate;
import org.springframework.aop.support.AopUtils;

/** Makes stand-ins for a message or a session. */
final class JmsProxies {

    /** The interfaces of which a stand-in has the first that fits. */
    static final List<Class<?>> TYPES = List.of(
            TextMessage.class,
            BytesMessage.class,
            MapMessage.class,
            StreamMessage.class,
            ObjectMessage.class,
            Message.class,
            Session.class);

    private JmsProxies() {}

    /** Returns a stand-in that passes each call on, unless {@code takesOver} says that it has dealt with it. */
    static Object of(Object target, Predicate<Method> takesOver) {
        Class<?> type = TYPES.stream()
                .filter(each -> each.isInstance(target))
                .findFirst()
                .orElseThrow();
        return Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
            if (AopUtils.isEqualsMethod(method)) {
                return proxy == arguments[0] || target.equals(arguments[0]);
            }
            return takesOver.test(method) ? null : AopUtils.invokeJoinpointUsingReflection(target, method, arguments);
        });
    }
}
