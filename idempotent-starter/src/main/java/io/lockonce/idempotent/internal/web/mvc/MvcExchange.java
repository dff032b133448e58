package io.lockonce.idempotent.internal.web.mvc;

import io.lockonce.idempotent.internal.advice.Arrival;
import io.lockonce.idempotent.internal.advice.Exchange;
import io.lockonce.idempotent.internal.http.HeaderNames;
import io.lockonce.idempotent.internal.http.HttpResults;
import io.lockonce.idempotent.internal.result.FailedResultException;
import io.lockonce.idempotent.internal.result.ResultFormat;
import io.lockonce.idempotent.internal.result.ResultFormats;
import io.lockonce.idempotent.internal.result.StoredResult;
import io.lockonce.idempotent.internal.result.graph.ResultTooLargeException;
import io.lockonce.idempotent.internal.web.KeyHeader;
import io.lockonce.idempotent.internal.web.RequestSnapshot;
import io.lockonce.idempotent.web.ViewFormat;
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
import org.springframework.web.servlet.ModelAndView;

/**
 * One request to an idempotent handler.
 *
 * <p>A body is rendered before the commit and recorded as bytes, and those very bytes answer the first request too. A
 * replay is then identical whatever the application's converters and advice do, such as adding a timestamp.
 */
final class MvcExchange implements Exchange {

    private static final Logger log = LoggerFactory.getLogger(MvcExchange.class);

    private final MvcHandler handler;
    private final HandlerMethod chosen;
    private final List<@Nullable Object> arguments;
    private final HttpServletRequest request;
    private final HttpServletResponse response;
    private @Nullable BodyFormat body;
    private boolean replayed;

    MvcExchange(
            MvcHandler handler,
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
    public Arrival arrival() {
        return ServletRequests.arrivalOf(request);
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
        if (handler.rejects) {
            // No response is rendered ahead of time, which would show these.
            HttpStatusCode ofView = result instanceof ModelAndView view ? view.getStatus() : null;
            if (HttpResults.isFailure(ofView == null ? response.getStatus() : ofView.value())) {
                return true;
            }
        }
        return handler.hasFailed(arguments);
    }

    @Override
    public ResultFormat format(ResultFormat plain) {
        boolean errorPage = handler.status != null && !handler.status.reason().isEmpty();
        ResultFormat format = plain;
        if (!handler.writesBody) {
            format = new ViewFormat(handler.method, arguments);
        } else if (!errorPage) {
            body = new BodyFormat(plain);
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

    /** Stores the response that the result is rendered to, and answers the request with those bytes. */
    private final class BodyFormat implements ResultFormat {

        private final ResultFormat plain;
        private @Nullable RenderedResponse reply;

        BodyFormat(ResultFormat plain) {
            this.plain = plain;
        }

        @Override
        public StoredResult write(@Nullable Object result) throws Exception {
            ResultFormats.requireNoStream(result);
            Assert.state(!response.isCommitted(), "The handler has written to the response directly");
            CapturedResponse captured = new CapturedResponse(
                    response,
                    handler.status == null
                            ? response.getStatus()
                            : handler.status.code().value(),
                    handler.maxBytes);
            try {
                if (!isNeverRendered(result)) {
                    handler.renderer.render(result, chosen, request, captured);
                }
            } catch (Exception e) {
                // A message converter wraps what its stream throws.
                if (!captured.isOverLimit()) {
                    throw e;
                }
            }
            // A body over the limit is not kept. Spring renders it again, straight to the client.
            reply = captured.isOverLimit() ? null : captured.reply();
            if (HttpResults.isFailure(captured.getStatus())) {
                throw new FailedResultException();
            }
            if (reply == null) {
                throw new ResultTooLargeException();
            }
            return StoredResult.ofResponse(
                    reply.status(), reply.headers(), reply.body().toByteArray());
        }

        @Override
        public @Nullable Object read(StoredResult stored) throws Exception {
            if (!stored.isRendered()) {
                return plain.read(stored);
            }
            reply = RenderedResponse.of(stored);
            // The client gets the recorded bytes. This value is only for advice further out, and need not be exact.
            try {
                return plain.read(stored);
            } catch (Exception e) {
                log.trace("The recorded body is not of the handler's return type", e);
                Class<?> type = chosen.getMethod().getReturnType();
                return type.isPrimitive() && type != void.class ? Array.get(Array.newInstance(type, 1), 0) : null;
            }
        }

        /** Sends the rendered or replayed response, if there is one, in place of the result. */
        void answer(@Nullable Object result) throws IOException {
            if (reply != null && isNeverRendered(result)) {
                reply.writeTo(response);
            } else if (reply != null) {
                ResponseRenderer.answerWith(request, chosen, result, reply);
            }
        }

        /** For null with {@code @ResponseStatus}, Spring calls no return value handler. */
        private boolean isNeverRendered(@Nullable Object result) {
            return result == null && handler.status != null;
        }
    }
}
