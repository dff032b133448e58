package io.lockonce.idempotent.internal.web.mvc;

import io.lockonce.idempotent.internal.caller.Credentials;
import io.lockonce.idempotent.internal.web.RequestCredentials;
import io.lockonce.idempotent.internal.web.RequestTarget;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.Cookie;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpSession;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.web.multipart.MultipartException;
import org.springframework.web.servlet.HandlerMapping;

/** The parts of a request that a handler's arguments may not show. */
final class RequestContent {

    private RequestContent() {}

    static RequestTarget target(HttpServletRequest request) {
        String path = request.getRequestURI().substring(request.getContextPath().length());
        return new RequestTarget(request.getMethod(), path, request.getQueryString());
    }

    static Map<String, List<String>> headers(HttpServletRequest request) {
        Map<String, List<String>> headers = new HashMap<>();
        Collections.list(request.getHeaderNames())
                .forEach(name -> headers.put(name, Collections.list(request.getHeaders(name))));
        return headers;
    }

    static Credentials credentials(HttpServletRequest request) {
        HttpSession session = request.getSession(false);
        String sessionId = request.isRequestedSessionIdValid() ? request.getRequestedSessionId() : null;
        Map<String, List<String>> cookies = new HashMap<>();
        for (Cookie cookie : Objects.requireNonNullElse(request.getCookies(), new Cookie[0])) {
            if (!Objects.equals(cookie.getValue(), sessionId)) {
                cookies.computeIfAbsent(cookie.getName(), name -> new ArrayList<>())
                        .add(cookie.getValue());
            }
        }
        if (sessionId != null) {
            cookies.put(Credentials.SESSION, List.of(sessionId));
        }
        return RequestCredentials.of(
                headers(request),
                target(request),
                cookies,
                request.getAttribute(HandlerMapping.BEST_MATCHING_HANDLER_ATTRIBUTE),
                request::getAttribute,
                name -> session == null ? null : session.getAttribute(name));
    }

    /** Returns the form and the files, for a handler that is given the request itself. */
    static Object unbound(HttpServletRequest request, MvcHandler handler) {
        Map<String, Object> content = new HashMap<>(request.getParameterMap());
        content.keySet().removeAll(RequestTarget.GUARD_FIELDS);
        String type = String.valueOf(request.getContentType()).toLowerCase(Locale.ROOT);
        if (type.startsWith(MediaType.MULTIPART_FORM_DATA_VALUE)) {
            return List.of(content, files(request));
        }
        boolean hasBody =
                request.getContentLengthLong() > 0 || request.getHeader(HttpHeaders.TRANSFER_ENCODING) != null;
        if (hasBody && !handler.bindsBody && !type.startsWith(MediaType.APPLICATION_FORM_URLENCODED_VALUE)) {
            throw new IllegalStateException(handler.method.method().getName() + " can read a request body that Lockonce"
                    + " cannot compare with a duplicate's. Bind it with @RequestBody, or set payload.");
        }
        return content;
    }

    private static List<Object> files(HttpServletRequest request) {
        try {
            return request.getParts().stream()
                    .filter(part -> part.getSubmittedFileName() != null)
                    .<Object>map(part -> List.of(part.getName(), part))
                    .toList();
        } catch (IOException | ServletException e) {
            throw new MultipartException("The upload could not be read", e);
        }
    }
}
