package io.lockonce.idempotent.internal.web;

import io.lockonce.idempotent.internal.advice.Exchange;
import io.lockonce.idempotent.internal.http.HeaderNames;
import io.lockonce.idempotent.internal.result.ResultFormat;
import io.lockonce.idempotent.web.ViewFormat;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.web.method.HandlerMethod;

/**
 * One request to an idempotent handler.
 *
 * <p>A body is rendered before the commit and recorded as bytes, and those very bytes answer the first request too. A
 * replay is then identical whatever the application's converters and advice do, such as adding a timestamp.
 */
final class HandlerExchange implements Exchange {

    private final Handler handler;
    private final HandlerMethod chosen;
    private final List<@Nullable Object> arguments;
    private final HttpServletRequest request;
    private final HttpServletResponse response;
    private @Nullable BodyFormat body;
    private boolean replayed;

    HandlerExchange(
            Handler handler,
            HandlerMethod chosen,
            @Nullable Object[] arguments,
            HttpServletRequest request,
            HttpServletResponse response) {
        this.handler = handler;
        this.chosen = chosen;
        this.arguments = Arrays.asList(arguments);
        this.request = request;
        this.response = response;
    }

    @Override
    public String clientKey() {
        return KeyHeader.key(Collections.list(request.getHeaders(KeyHeader.KEY)));
    }

    @Override
    public String token() {
        List<String> values = Collections.list(request.getHeaders(KeyHeader.TOKEN));
        String[] fields = values.isEmpty() ? request.getParameterValues(KeyHeader.TOKEN_FIELD) : null;
        return KeyHeader.token(fields == null ? values : List.of(fields));
    }

    @Override
    public Object payload(@Nullable Object payload, boolean narrowed) {
        List<@Nullable Object> parts = RequestContent.target(request).with(payload, narrowed);
        if (!narrowed) {
            parts.add(handler.readsRequest ? RequestContent.unbound(request, handler) : null);
        }
        return parts;
    }

    @Override
    public @Nullable Object details() {
        return handler.readsRequest ? HeaderNames.compared(RequestContent.headers(request)) : null;
    }

    @Override
    public boolean hasFailed(@Nullable Object result) {
        return handler.mapping.hasFailed(arguments);
    }

    @Override
    public ResultFormat format(ResultFormat plain) {
        boolean errorPage = handler.mapping.status != null
                && !handler.mapping.status.reason().isEmpty();
        ResultFormat format = plain;
        if (!handler.mapping.writesBody) {
            format = new ViewFormat(handler.mapping.method, arguments);
        } else if (!errorPage) {
            body = new BodyFormat(plain, handler, chosen, request, response);
            format = body;
        }
        return format.whenReplayed(() -> replayed = true);
    }

    @Override
    public void finish(@Nullable Object result) throws IOException {
        if (replayed) {
            response.setHeader(RequestSnapshot.REPLAYED_HEADER, "true");
        }
        if (body != null) {
            body.answer(result);
        }
    }
}
