package io.lockonce.idempotent.internal.web;

import io.lockonce.idempotent.internal.http.HttpResults;
import io.lockonce.idempotent.internal.result.FailedResult;
import io.lockonce.idempotent.internal.result.ResultFormat;
import io.lockonce.idempotent.internal.result.StoredResult;
import io.lockonce.idempotent.internal.result.ValueFormat;
import io.lockonce.idempotent.internal.result.graph.ResultTooLargeException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.lang.reflect.Array;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.util.Assert;
import org.springframework.web.method.HandlerMethod;

/** Stores the response that one request's result is rendered to, and answers the request with those bytes. */
final class BodyFormat implements ResultFormat {

    private static final Logger log = LoggerFactory.getLogger(BodyFormat.class);

    private final ResultFormat plain;
    private final Handler handler;
    private final HandlerMethod chosen;
    private final HttpServletRequest request;
    private final HttpServletResponse response;
    private @Nullable RenderedResponse reply;

    BodyFormat(
            ResultFormat plain,
            Handler handler,
            HandlerMethod chosen,
            HttpServletRequest request,
            HttpServletResponse response) {
        this.plain = plain;
        this.handler = handler;
        this.chosen = chosen;
        this.request = request;
        this.response = response;
    }

    @Override
    public StoredResult write(@Nullable Object result) throws Exception {
        ValueFormat.requireNoStream(result);
        Assert.state(!response.isCommitted(), "The handler has written to the response directly");
        CapturedResponse captured = new CapturedResponse(
                response,
                handler.mapping.status == null
                        ? response.getStatus()
                        : handler.mapping.status.code().value(),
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
        // Spring renders a body over the limit once more, straight to the client.
        reply = captured.isOverLimit() ? null : captured.reply();
        if (HttpResults.isFailure(captured.getStatus())) {
            throw new FailedResult();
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

    /** Has the response that was rendered or read, if there is one, sent in place of the result. */
    void answer(@Nullable Object result) throws IOException {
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
}
