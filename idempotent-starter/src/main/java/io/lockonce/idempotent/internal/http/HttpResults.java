package io.lockonce.idempotent.internal.http;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpEntity;
import org.springframework.http.ProblemDetail;
import org.springframework.http.RequestEntity;
import org.springframework.http.ResponseEntity;
import org.springframework.util.ClassUtils;
import org.springframework.web.ErrorResponse;

/** Reads results that are HTTP replies. It also works without Spring Web, where no result is one. */
public final class HttpResults {

    /** Whether Spring Web is present. */
    public static final boolean WEB =
            ClassUtils.isPresent("org.springframework.http.HttpEntity", HttpResults.class.getClassLoader());

    private HttpResults() {}

    /** Returns a response entity's body, or any other result itself. */
    public static @Nullable Object unwrap(@Nullable Object result) {
        return WEB && result instanceof HttpEntity<?> wrapped ? wrapped.getBody() : result;
    }

    /** Returns what {@link #unwrap} leaves out and a duplicate must repeat, or null if the value is no HTTP entity. */
    public static @Nullable Object head(@Nullable Object value) {
        return WEB && value instanceof HttpEntity<?> ? Web.head(value) : null;
    }

    /** Tells whether a reply with this status is a failure: a server's error, or one that asks to be tried again. */
    public static boolean isFailure(int status) {
        return status >= 500 || status == 408 || status == 409 || status == 423 || status == 425 || status == 429;
    }

    /** Tells whether the result is an HTTP reply that reports an error of any kind. */
    public static boolean isError(@Nullable Object result) {
        return status(result) >= 400;
    }

    /** Returns the status of a result that is an HTTP reply, or else 200. */
    public static int status(@Nullable Object result) {
        return WEB ? Web.status(result) : 200;
    }

    /** Loaded only where Spring Web is present. */
    private static final class Web {

        static Object head(Object entity) {
            Map<String, List<String>> headers = new HashMap<>();
            ((HttpEntity<?>) entity).getHeaders().forEach(headers::put);
            List<@Nullable Object> head = new ArrayList<>(List.of(HeaderNames.compared(headers), status(entity)));
            if (entity instanceof RequestEntity.UriTemplateRequestEntity<?> request) {
                Collections.addAll(
                        head,
                        String.valueOf(request.getMethod()),
                        request.getUriTemplate(),
                        request.getVars(),
                        request.getVarsMap());
            } else if (entity instanceof RequestEntity<?> request) {
                Collections.addAll(head, String.valueOf(request.getMethod()), request.getUrl());
            }
            return head;
        }

        static int status(@Nullable Object result) {
            if (result instanceof ResponseEntity<?> response) {
                return response.getStatusCode().value();
            }
            if (result instanceof ErrorResponse error) {
                return error.getStatusCode().value();
            }
            return result instanceof ProblemDetail problem ? problem.getStatus() : 200;
        }
    }
}
