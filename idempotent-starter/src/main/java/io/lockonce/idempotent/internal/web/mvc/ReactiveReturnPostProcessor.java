package io.lockonce.idempotent.internal.web.mvc;

import io.lockonce.idempotent.internal.advice.ThreadContext;
import io.lockonce.support.boot.StarterUsage;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.MethodParameter;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.method.support.HandlerMethodReturnValueHandler;
import org.springframework.web.method.support.HandlerMethodReturnValueHandlerComposite;
import org.springframework.web.method.support.ModelAndViewContainer;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/**
 * Puts the servlet request into the subscriber context of what any Spring MVC handler returns, so that an idempotent
 * method which the pipeline calls on another thread still knows its caller.
 */
final class ReactiveReturnPostProcessor implements BeanPostProcessor {

    private final ThreadContext requests = new ServletRequests();
    private final StarterUsage usage;

    ReactiveReturnPostProcessor(StarterUsage usage) {
        this.usage = usage;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        ResponseRenderer.putFirst(
                bean,
                others -> new Scoping(
                        new HandlerMethodReturnValueHandlerComposite().addHandlers(others), requests, usage));
        return bean;
    }

    private record Scoping(HandlerMethodReturnValueHandler others, ThreadContext requests, StarterUsage usage)
            implements HandlerMethodReturnValueHandler {

        @Override
        public boolean supportsReturnType(MethodParameter returnType) {
            Class<?> type = returnType.getParameterType();
            return (Mono.class.isAssignableFrom(type) || Flux.class.isAssignableFrom(type)) && usage.isInUse();
        }

        @Override
        public void handleReturnValue(
                @Nullable Object value,
                MethodParameter returnType,
                ModelAndViewContainer container,
                NativeWebRequest request)
                throws Exception {
            Context context = Context.of(requests.capture());
            Object scoped = value instanceof Mono<?> one
                    ? one.contextWrite(context)
                    : value instanceof Flux<?> many ? many.contextWrite(context) : value;
            others.handleReturnValue(scoped, returnType, container, request);
        }
    }
}
