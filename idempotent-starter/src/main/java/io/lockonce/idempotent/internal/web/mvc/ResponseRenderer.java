package io.lockonce.idempotent.internal.web.mvc;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.MethodParameter;
import org.springframework.util.Assert;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletWebRequest;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.support.HandlerMethodReturnValueHandler;
import org.springframework.web.method.support.HandlerMethodReturnValueHandlerComposite;
import org.springframework.web.method.support.ModelAndViewContainer;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;

/** Renders a handler's result ahead of time with Spring's own handlers, and later sends that in the result's place. */
final class ResponseRenderer implements BeanPostProcessor, HandlerMethodReturnValueHandler {

    private static final String PREPARED = ResponseRenderer.class.getName();

    private final HandlerMethodReturnValueHandlerComposite springs = new HandlerMethodReturnValueHandlerComposite();

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        putFirst(bean, others -> {
            if (springs.getHandlers().isEmpty()) {
                springs.addHandlers(others);
            }
            return this;
        });
        return bean;
    }

    void render(@Nullable Object result, HandlerMethod handler, HttpServletRequest request, CapturedResponse response)
            throws Exception {
        ModelAndViewContainer container = new ModelAndViewContainer();
        springs.handleReturnValue(
                result, handler.getReturnValueType(result), container, new ServletWebRequest(request, response));
        Assert.state(container.isRequestHandled(), "The handler returned a view");
    }

    static void answerWith(
            HttpServletRequest request, HandlerMethod handler, @Nullable Object result, RenderedResponse reply) {
        request.setAttribute(PREPARED, new Prepared(handler.getMethod(), result, reply));
    }

    @Override
    public boolean supportsReturnType(MethodParameter returnType) {
        RequestAttributes current = RequestContextHolder.getRequestAttributes();
        return current != null
                && current.getAttribute(PREPARED, RequestAttributes.SCOPE_REQUEST) instanceof Prepared prepared
                && prepared.method().getName().equals(returnType.getExecutable().getName());
    }

    @Override
    public void handleReturnValue(
            @Nullable Object value,
            MethodParameter returnType,
            ModelAndViewContainer container,
            NativeWebRequest request)
            throws Exception {
        Prepared prepared =
                (Prepared) Objects.requireNonNull(request.getAttribute(PREPARED, RequestAttributes.SCOPE_REQUEST));
        request.removeAttribute(PREPARED, RequestAttributes.SCOPE_REQUEST);
        if (Objects.equals(value, prepared.result())) {
            container.setRequestHandled(true);
            prepared.reply().writeTo(Objects.requireNonNull(request.getNativeResponse(HttpServletResponse.class)));
        } else {
            // Advice further out has put something else in its place.
            springs.handleReturnValue(value, returnType, container, request);
        }
    }

    private record Prepared(Method method, @Nullable Object result, RenderedResponse reply) {}

    /**
     * If the bean is Spring MVC's adapter, puts a handler in front of its other return value handlers. One that is
     * added in the usual way would come after Spring's own.
     */
    static void putFirst(
            Object bean, Function<List<HandlerMethodReturnValueHandler>, HandlerMethodReturnValueHandler> first) {
        if (bean instanceof RequestMappingHandlerAdapter adapter) {
            List<HandlerMethodReturnValueHandler> others = Objects.requireNonNull(adapter.getReturnValueHandlers());
            adapter.setReturnValueHandlers(Stream.concat(Stream.of(first.apply(others)), others.stream())
                    .toList());
        }
    }
}
