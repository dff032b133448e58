package io.lockonce.idempotent.web;

import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.web.multipart.MultipartException;

/** The parts of a request that a handler's arguments may not show. */
final class RequestContent {

    private RequestContent() {}

    static Target target(HttpServletRequest request) {
        String path = request.getRequestURI().substring(request.getContextPath().length());
        return new Target(request.getMethod(), path, request.getQueryString());
    }

    /** Returns the form and the files, for a handler that is given the request itself. */
    static Object unbound(HttpServletRequest request, Handler handler) {
        Map<String, Object> content = new HashMap<>(request.getParameterMap());
        content.keySet().removeAll(Target.GUARD_FIELDS);
        String type = String.valueOf(request.getContentType()).toLowerCase(Locale.ROOT);
        if (type.startsWith(MediaType.MULTIPART_FORM_DATA_VALUE)) {
            return List.of(content, files(request));
        }
        boolean hasBody =
                request.getContentLengthLong() > 0 || request.getHeader(HttpHeaders.TRANSFER_ENCODING) != null;
        if (hasBody && !handler.bindsBody && !type.startsWith(MediaType.APPLICATION_FORM_URLENCODED_VALUE)) {
            throw new IllegalStateException(
                    handler.mapping.method.method().getName() + " can read a request body that Lockonce"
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
