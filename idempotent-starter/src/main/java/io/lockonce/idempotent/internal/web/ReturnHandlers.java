package io.lockonce.idempotent.internal.web;

import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.web.method.support.HandlerMethodReturnValueHandler;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;

/** Gives a return value handler the first word. One that is added in the usual way comes after Spring's own. */
final class ReturnHandlers {

    private ReturnHandlers() {}

    /** If the bean is Spring MVC's adapter, puts a handler, made from those that it has, in front of them. */
    static void putFirst(
            Object bean, Function<List<HandlerMethodReturnValueHandler>, HandlerMethodReturnValueHandler> first) {
        if (bean instanceof RequestMappingHandlerAdapter adapter) {
            List<HandlerMethodReturnValueHandler> others = Objects.requireNonNull(adapter.getReturnValueHandlers());
            adapter.setReturnValueHandlers(Stream.concat(Stream.of(first.apply(others)), others.stream())
                    .toList());
        }
    }
}
