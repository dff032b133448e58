package io.lockonce.lock.spring.internal.advice;

import io.lockonce.lock.LockTimeoutException;
import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.lock.spring.OnTimeout;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.messaging.Attempt;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/** Carries out a method's {@link OnTimeout}. */
@FunctionalInterface
interface TimeoutHandler {

    @Nullable
    Object handle(MethodInvocation call, LockTimeoutException timeout) throws Throwable;

    static TimeoutHandler of(AdvisedMethod method, DistributedLock lock, ResultKind kind) {
        if (lock.fallback().isEmpty() == (lock.onTimeout() == OnTimeout.FALLBACK)) {
            throw method.refuse(
                    DistributedLock.class,
                    "has only one of fallback and onTimeout = FALLBACK.",
                    "Set both or neither.");
        }
        return switch (lock.onTimeout()) {
            case DEFAULT -> lock.minHold().isEmpty() ? throwing(kind) : consuming(skipping(method, kind), kind);
            case THROW -> throwing(kind);
            case SKIP -> consuming(skipping(method, kind), kind);
            case FALLBACK -> consuming(calling(fallback(method, lock.fallback())), kind);
        };
    }

    /**
     * Acknowledges a listener's message, since the method that would do so does not run. A fallback's own rejection
     * prevails. The message of an asynchronous method is settled by its container, when the result is complete.
     */
    private static TimeoutHandler consuming(TimeoutHandler handler, ResultKind kind) {
        return (call, timeout) -> {
            Object result = handler.handle(call, timeout);
            Attempt message = kind == ResultKind.VALUE ? Attempt.of(call) : null;
            if (message != null) {
                message.acknowledge();
            }
            return result;
        };
    }

    private static TimeoutHandler throwing(ResultKind kind) {
        return (call, timeout) -> {
            if (kind == ResultKind.STAGE) {
                return CompletableFuture.failedFuture(timeout);
            }
            throw timeout;
        };
    }

    /** For a publisher or a suspend function, null stands for no value. */
    private static TimeoutHandler skipping(AdvisedMethod method, ResultKind kind) {
        if (kind == ResultKind.PUBLISHER) {
            return (call, timeout) -> null;
        }
        Class<?> type = (kind == ResultKind.STAGE ? method.returnType().getGeneric(0) : method.returnType()).toClass();
        if (!ClassUtils.isVoidType(type) && !type.getName().equals("kotlin.Unit") && type != Optional.class) {
            throw method.refuse(
                    DistributedLock.class,
                    "has onTimeout = SKIP, which minHold implies, but a skipped call has no " + type.getSimpleName()
                            + " to return.",
                    "Return void or an Optional, or set onTimeout to THROW or FALLBACK.");
        }
        Object nothing = type == Optional.class ? Optional.empty() : null;
        return (call, timeout) -> kind == ResultKind.STAGE ? CompletableFuture.completedFuture(nothing) : nothing;
    }

    private static Method fallback(AdvisedMethod method, String name) {
        Class<?>[] parameters = method.method().getParameterTypes();
        Method found = ReflectionUtils.findMethod(
                method.beanClass(), name, ObjectUtils.addObjectToArray(parameters, LockTimeoutException.class));
        if (found == null) {
            found = ReflectionUtils.findMethod(method.beanClass(), name, parameters);
        }
        if (found == null
                || found.equals(method.method())
                || !method.returnType()
                        .isAssignableFrom(ResolvableType.forMethodReturnType(found, method.beanClass()))) {
            throw method.refuse(
                    DistributedLock.class,
                    "has fallback = \"" + name + "\", but no other method of that name fits.",
                    "Give it the same parameters, optionally followed by a LockTimeoutException, and the same return"
                            + " type.");
        }
        return found;
    }

    /** Goes through the proxy where one can intercept the fallback, so that its own annotations work. */
    private static TimeoutHandler calling(Method fallback) {
        boolean interceptable = (fallback.getModifiers() & (Modifier.PRIVATE | Modifier.FINAL)) == 0;
        return (call, timeout) -> {
            LockedCall.markBegun(call);
            Object proxy = ((ProxyMethodInvocation) call).getProxy();
            Object[] arguments = Arrays.copyOf(call.getArguments(), fallback.getParameterCount());
            if (arguments.length > call.getArguments().length) {
                arguments[arguments.length - 1] = timeout;
            }
            boolean proxied = interceptable && fallback.getDeclaringClass().isInstance(proxy);
            return AopUtils.invokeJoinpointUsingReflection(proxied ? proxy : call.getThis(), fallback, arguments);
        };
    }
}
