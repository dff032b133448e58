package io.lockonce.idempotent.internal.web.mvc;

import io.lockonce.idempotent.CallerResolver;
import io.lockonce.idempotent.internal.advice.Arrival;
import io.lockonce.idempotent.internal.advice.ThreadContext;
import io.lockonce.idempotent.internal.caller.Credentials;
import io.lockonce.idempotent.internal.web.KeyHeader;
import io.lockonce.idempotent.internal.web.RequestSnapshot;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Collections;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.util.UrlPathHelper;

/**
 * Copies a servlet request for asynchronous calls, and marks their replays. Only the container's threads touch the
 * request and the response, which it may have given to another client by the time the work ends.
 */
final class ServletRequests implements ThreadContext, HandlerInterceptor, Credentials.Source {

    private static final String REPLAYED = ServletRequests.class.getName();

    private final CallerResolver callers = new RequestCallerResolver();

    @Override
    public @Nullable Credentials find(Function<Object, @Nullable Object> context) {
        if (context.apply(Credentials.class) instanceof Credentials captured) {
            return captured;
        }
        return RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes current
                ? RequestContent.credentials(current.getRequest())
                : null;
    }

    static Arrival arrivalOf(HttpServletRequest request) {
        String path = String.valueOf(request.getAttribute(HandlerMapping.PATH_WITHIN_HANDLER_MAPPING_ATTRIBUTE));
        // Spring has decoded it if the application uses AntPathMatcher.
        boolean decoded = request.getAttribute(UrlPathHelper.PATH_ATTRIBUTE) != null;
        return new Arrival(
                request.getMethod(),
                String.valueOf(request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE)),
                decoded ? path.replace("%", "%25") : path,
                request.getHeader(KeyHeader.KEY) != null);
    }

    static @Nullable RequestSnapshot requestSnapshot(Function<Object, @Nullable Object> context) {
        return (RequestSnapshot) context.apply(RequestSnapshot.class);
    }

    @Override
    public Map<Object, Object> capture() {
        if (!(RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes current)) {
            return Map.of();
        }
        HttpServletRequest request = current.getRequest();
        AtomicBoolean replayed =
                request.getAttribute(REPLAYED) instanceof AtomicBoolean known ? known : new AtomicBoolean();
        request.setAttribute(REPLAYED, replayed);
        RequestSnapshot requestSnapshot = new RequestSnapshot(
                request.getAttribute(HandlerMapping.BEST_MATCHING_HANDLER_ATTRIBUTE),
                Collections.list(request.getHeaders(KeyHeader.KEY)),
                arrivalOf(request),
                RequestContent.target(request),
                replayed);
        return Map.of(
                RequestSnapshot.class,
                requestSnapshot,
                CALLER,
                callers.resolve(),
                Credentials.class,
                RequestContent.credentials(request));
    }

    /** Runs again when the request is dispatched with the handler's value. */
    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler) {
        if (request.getAttribute(REPLAYED) instanceof AtomicBoolean replayed && replayed.get()) {
            response.setHeader(RequestSnapshot.REPLAYED_HEADER, "true");
        }
        return true;
    }
}
