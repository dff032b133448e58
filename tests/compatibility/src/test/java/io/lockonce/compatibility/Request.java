package io.lockonce.compatibility;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.TreeMap;

/** A POST to the {@link Shop}. */
record Request(String path, Map<String, String> query, Map<String, String> headers, String body) {

    static Request to(String path) {
        return new Request(path, Map.of(), Map.of(), "");
    }

    static Request lock(String backend, String key, String shape) {
        return to("/lock")
                .with("backend", backend)
                .with("key", key)
                .with("shape", shape)
                .with("waitMillis", 20_000);
    }

    /** Returns a request for a lock that gives up soon. */
    Request impatient() {
        return with("waitMillis", 200);
    }

    Request with(String parameter, Object value) {
        return new Request(path, plus(query, parameter, value.toString()), headers, body);
    }

    Request header(String name, String value) {
        return new Request(path, query, plus(headers, name, value), body);
    }

    Request by(String user) {
        return header("Authorization", user);
    }

    Request inSession(String id) {
        return header("Cookie", "SESSION=" + id);
    }

    Request clientKey(String key) {
        return header("Idempotency-Key", key);
    }

    Request token(String token) {
        return token == null ? this : header("Idempotency-Token", token);
    }

    Request json(String json) {
        return new Request(path, query, headers, json).header("Content-Type", "application/json");
    }

    Request file(String name, String content) {
        String part =
                "--part\r\nContent-Disposition: form-data; name=\"file\"; filename=\"%s\"\r\n\r\n%s\r\n--part--\r\n";
        return new Request(path, query, headers, part.formatted(name, content))
                .header("Content-Type", "multipart/form-data; boundary=part");
    }

    String target() {
        StringBuilder target = new StringBuilder(path);
        query.forEach((name, value) -> target.append(target.length() == path.length() ? '?' : '&')
                .append(name)
                .append('=')
                .append(URLEncoder.encode(value, StandardCharsets.UTF_8)));
        return target.toString();
    }

    private static Map<String, String> plus(Map<String, String> map, String name, String value) {
        Map<String, String> copy = new TreeMap<>(map);
        copy.put(name, value);
        return copy;
    }
}
