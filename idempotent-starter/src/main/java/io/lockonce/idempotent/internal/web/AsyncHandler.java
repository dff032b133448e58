package io.lockonce.idempotent.internal.web;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.internal.advice.Arrival;
import io.lockonce.idempotent.internal.advice.AsyncResult;
import io.lockonce.idempotent.internal.advice.Exchange;
import io.lockonce.idempotent.internal.result.ResultFormat;
import io.lockonce.support.advice.AdvisedMethod;
import java.io.OutputStream;
import java.io.Writer;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.web.method.HandlerMethod;

/**
 * A Spring MVC or WebFlux handler that completes later. Its value is stored, and Spring renders it for each
 * request.
 */
public final class AsyncHandler extends MappedHandler {

    /** Through these a handler could read what is not compared, or write what is not replayed. */
    private static final Set<String> DIRECT = Set.of(
            "jakarta.servlet.ServletRequest",
            "jakarta.servlet.ServletResponse",
            "org.springframework.web.context.request.WebRequest",
            "org.springframework.web.server.ServerWebExchange",
            "org.springframework.http.server.reactive.ServerHttpRequest",
            "org.springframework.http.server.reactive.ServerHttpResponse",
            "org.springframework.http.codec.multipart.Part",
            "org.springframework.core.io.buffer.DataBuffer",
            OutputStream.class.getName(),
            Writer.class.getName());

    private final Function<Function<Object, @Nullable Object>, @Nullable RequestSnapshot> requests;

    /** Checks the handler. {@code requests} finds a call's request, if it has one, in the call's context. */
    public AsyncHandler(
            AdvisedMethod method,
            AsyncResult result,
            Function<Function<Object, @Nullable Object>, @Nullable RequestSnapshot> requests) {
        super(method, result.value().toClass());
        this.requests = requests;
        for (MethodParameter parameter : method.parameters()) {
            ResolvableType type = ResolvableType.forMethodParameter(
                    method.method(), parameter.getParameterIndex(), method.beanClass());
            if (AsyncResult.mentionsAsync(type, DIRECT)) {
                throw method.refuse(
                        Idempotent.class,
                        "is an asynchronous handler that takes a " + type
                                + ", whose content can be neither compared with a duplicate's nor replayed.",
                        "Take plain values, as with @RequestBody and @RequestHeader, and return a ResponseEntity.");
            }
        }
        if (!writesBody) {
            throw method.refuse(
                    Idempotent.class,
                    "is an asynchronous handler that renders a view, which cannot be replayed.",
                    "Return a body, or a ResponseEntity that redirects.");
        }
        requireNoLateSecurity(Idempotent.class);
    }

    @Override
    public boolean mayBeAsync() {
        return true;
    }

    /** If other code calls the handler, even during a request, that is treated as a plain call. */
    @Override
    public Exchange openAsync(MethodInvocation call, Function<Object, @Nullable Object> context) {
        RequestSnapshot request = requests.apply(context);
        return request != null && request.handler() instanceof HandlerMethod chosen && is(chosen)
                ? new AsyncExchange(this, request, Arrays.asList(call.getArguments()))
                : super.openAsync(call, context);
    }

    private record AsyncExchange(AsyncHandler handler, RequestSnapshot request, List<@Nullable Object> arguments)
            implements Exchange {

        @Override
        public Arrival arrival() {
            return request.arrival();
        }

        @Override
        public String clientKey() {
            return KeyHeader.key(request.keys());
        }

        @Override
        public Object payload(@Nullable Object payload, boolean narrowed) {
            return request.target().with(payload, narrowed);
        }

        @Override
        public boolean hasFailed(@Nullable Object result) {
            return handler.hasFailed(arguments);
        }

        @Override
        public ResultFormat format(ResultFormat plain) {
            return plain.whenReplayed(() -> request.replayed().set(true));
        }
    }
}
