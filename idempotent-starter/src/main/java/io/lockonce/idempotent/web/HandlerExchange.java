package io.lockonce.idempotent.web;

import io.lockonce.idempotent.advice.Exchange;
import io.lockonce.idempotent.result.FailedResult;
import io.lockonce.idempotent.result.ResultFormat;
import io.lockonce.idempotent.result.StoredResult;
import io.lockonce.idempotent.result.ValueFormat;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpStatusCode;
import org.springframework.util.Assert;
import org.springframework.web.method.HandlerMethod;

/**
 * One request to an idempotent handler.
 *
 * <p>A body is rendered before the commit and recorded as bytes, and those very bytes answer the first request too. A
 * replay is then identical whatever the application's converters and advice do, such as adding a timestamp.
 */
final class HandlerExchange implements Exchange {

    private static final Logger log = LoggerFactory.getLogger(HandlerExchange.class);

    private final Handler handler;
    private final HandlerMethod chosen;
    private final List<@Nullable Object> arguments;
    private final HttpServletRequest request;
    private final HttpServletResponse response;
    private @Nullable Reply reply;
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
    public boolean hasFailed(@Nullable Object result) {
        return handler.mapping.hasFailed(arguments);
    }

    @Override
    public ResultFormat format(ResultFormat plain) {
        boolean errorPage = handler.mapping.status != null
                && !handler.mapping.status.reason().isEmpty();
        ResultFormat format = !handler.mapping.writesBody
                ? new ViewFormat(handler.mapping.method, arguments)
                : errorPage ? plain : new BodyFormat(plain);
        return format.whenReplayed(() -> replayed = true);
    }

    @Override
    public void finish(@Nullable Object result) throws IOException {
        if (replayed) {
            response.setHeader(Incoming.REPLAYED_HEADER, "true");
        }
        if (reply != null && isNeverRendered(result)) {
            reply.writeTo(response);
        } else if (reply != null) {
            Renderer.answerWith(request, chosen, result, reply);
        }
    }

    /** Spring asks no return value handler about this. */
    private boolean isNeverRendered(@Nullable Object result) {
        return result == null && handler.mapping.status != null;
    }

    private final class BodyFormat implements ResultFormat {

        private final ResultFormat plain;

        BodyFormat(ResultFormat plain) {
            this.plain = plain;
        }

        @Override
        public StoredResult write(@Nullable Object result) throws Exception {
            ValueFormat.requireNoStream(result);
            Assert.state(!response.isCommitted(), "The handler has written to the response directly");
            CapturedResponse captured = new CapturedResponse(
                    response,
                    handler.mapping.status == null
                            ? response.getStatus()
                            : handler.mapping.status.code().value());
            if (!isNeverRendered(result)) {
                handler.renderer.render(result, chosen, request, captured);
            }
            reply = captured.reply();
            if (HttpStatusCode.valueOf(reply.status()).is5xxServerError()) {
                throw new FailedResult();
            }
            return StoredResult.ofResponse(
                    reply.status(), reply.headers(), reply.body().toByteArray());
        }

        @Override
        public @Nullable Object read(StoredResult stored) throws Exception {
            if (stored.kind() == StoredResult.Kind.VALUE) {
                return plain.read(stored);
            }
            reply = Reply.of(stored);
            // The client gets the recorded bytes. This value is only for advice further out, and need not be exact.
            try {
                return plain.read(stored);
            } catch (Exception e) {
                log.trace("The recorded body is not of the handler's return type", e);
                Class<?> type = chosen.getMethod().getReturnType();
                return type.isPrimitive() && type != void.class ? Array.get(Array.newInstance(type, 1), 0) : null;
            }
        }
    }
}
