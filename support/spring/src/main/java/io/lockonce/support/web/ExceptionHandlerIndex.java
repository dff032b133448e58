package io.lockonce.support.web;

import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.context.ApplicationContext;
import org.springframework.http.MediaType;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.method.ControllerAdviceBean;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.annotation.ExceptionHandlerMappingInfo;
import org.springframework.web.method.annotation.ExceptionHandlerMethodResolver;

/** Tells which {@code @ExceptionHandler} Spring will choose, which neither web stack has a public way to ask. */
final class ExceptionHandlerIndex {

    private final Supplier<List<ControllerAdviceBean>> advice;
    private final Map<Class<?>, ExceptionHandlerMethodResolver> resolvers = new ConcurrentHashMap<>();

    ExceptionHandlerIndex(ApplicationContext context) {
        advice = SingletonSupplier.of(() -> ControllerAdviceBean.findAnnotatedBeans(context));
    }

    /** Returns the exception types that the chosen method declares, or none if no method matches. */
    Set<Class<? extends Throwable>> typesOfHandlerFor(
            Throwable exception, @Nullable HandlerMethod handler, List<MediaType> accepted) {
        for (Class<?> owner : candidates(handler)) {
            ExceptionHandlerMethodResolver resolver =
                    resolvers.computeIfAbsent(owner, ExceptionHandlerMethodResolver::new);
            for (MediaType mediaType : accepted) {
                ExceptionHandlerMappingInfo mapping = resolver.resolveExceptionMapping(exception, mediaType);
                if (mapping != null) {
                    return mapping.getExceptionTypes();
                }
            }
        }
        return Set.of();
    }

    /** The controller comes first, and then the advice that applies to it, in order. */
    private List<Class<?>> candidates(@Nullable HandlerMethod handler) {
        List<Class<?>> candidates = new ArrayList<>();
        Class<?> controller = null;
        if (handler != null) {
            Class<?> type = handler.getBeanType();
            candidates.add(type);
            controller = Proxy.isProxyClass(type) ? AopUtils.getTargetClass(handler.getBean()) : type;
        }
        for (ControllerAdviceBean each : advice.get()) {
            Class<?> type = each.getBeanType();
            if (type != null && each.isApplicableToBeanType(controller)) {
                candidates.add(type);
            }
        }
        return candidates;
    }
}
