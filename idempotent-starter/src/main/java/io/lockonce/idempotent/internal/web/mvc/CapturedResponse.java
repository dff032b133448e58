package io.lockonce.idempotent.internal.web.mvc;

import io.lockonce.idempotent.internal.result.graph.ResultTooLargeException;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.util.CollectionUtils;
import org.springframework.util.LinkedCaseInsensitiveMap;

/** Takes what Spring's message converters write, and leaves the real response untouched in case the commit fails. */
final class CapturedResponse extends HttpServletResponseWrapper {

    private final Map<String, List<String>> headers = new LinkedCaseInsensitiveMap<>(Locale.ROOT);
    private final ByteArrayOutputStream body = new ByteArrayOutputStream();
    private final int maxBytes;
    private int status;
    private boolean overLimit;

    CapturedResponse(HttpServletResponse real, int status, int maxBytes) {
        super(real);
        this.status = status;
        this.maxBytes = maxBytes;
    }

    boolean isOverLimit() {
        return overLimit;
    }

    private void reserve(int length) {
        overLimit |= length > maxBytes - body.size();
        if (overLimit) {
            throw new ResultTooLargeException();
        }
    }

    RenderedResponse reply() {
        List<Map.Entry<String, String>> lines = new ArrayList<>();
        headers.remove(HttpHeaders.CONTENT_LENGTH);
        headers.forEach((name, values) -> values.forEach(value -> lines.add(Map.entry(name, value))));
        return new RenderedResponse(status, lines, body);
    }

    @Override
    public int getStatus() {
        return status;
    }

    @Override
    public void setStatus(int status) {
        this.status = status;
    }

    @Override
    public void addHeader(String name, String value) {
        headers.computeIfAbsent(name, first -> new ArrayList<>()).add(value);
    }

    @Override
    public void setHeader(String name, String value) {
        headers.remove(name);
        addHeader(name, value);
    }

    @Override
    public boolean containsHeader(String name) {
        return headers.containsKey(name);
    }

    @Override
    public @Nullable String getHeader(String name) {
        return CollectionUtils.firstElement(headers.get(name));
    }

    @Override
    public Collection<String> getHeaders(String name) {
        return headers.getOrDefault(name, List.of());
    }

    @Override
    public Collection<String> getHeaderNames() {
        return List.copyOf(headers.keySet());
    }

    @Override
    public @Nullable String getContentType() {
        return getHeader(HttpHeaders.CONTENT_TYPE);
    }

    @Override
    public void setContentType(String type) {
        setHeader(HttpHeaders.CONTENT_TYPE, type);
    }

    @Override
    public void setContentLengthLong(long length) {}

    @Override
    public void flushBuffer() {}

    @Override
    public ServletOutputStream getOutputStream() {
        return new ServletOutputStream() {
            @Override
            public void write(int b) {
                reserve(1);
                body.write(b);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) {
                reserve(length);
                body.write(bytes, offset, length);
            }

            @Override
            public boolean isReady() {
                return true;
            }

            @Override
            public void setWriteListener(WriteListener listener) {
                throw new IllegalStateException("A recorded response is written at once");
            }
        };
    }
}
