package io.lockonce.idempotent.internal.web.mvc;

import io.lockonce.idempotent.internal.result.StoredResult;
import jakarta.servlet.http.HttpServletResponse;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** A rendered response. */
record RenderedResponse(int status, List<Map.Entry<String, String>> headers, ByteArrayOutputStream body) {

    static RenderedResponse of(StoredResult stored) {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        body.writeBytes(stored.bytes());
        return new RenderedResponse(stored.status(), stored.headers(), body);
    }

    void writeTo(HttpServletResponse response) throws IOException {
        response.setStatus(status);
        headers.forEach(header -> response.addHeader(header.getKey(), header.getValue()));
        if (body.size() > 0) {
            response.setContentLength(body.size());
            body.writeTo(response.getOutputStream());
        }
    }
}
