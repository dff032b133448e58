package io.lockonce.idempotent.internal.result;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * What a completed call leaves in its record. As text it is a line with the kind and status, a line for each header, an
 * empty line, and the body. Records that are already stored stay readable only while that form stays the same.
 *
 * @param status an HTTP status, or zero
 */
public record StoredResult(Kind kind, int status, List<Map.Entry<String, String>> headers, String body) {

    /** What the body is. */
    public enum Kind {
        /** The result as a Java value. */
        OBJECT,
        /** The Java value that resolved an unknown outcome, which may be only the body of a response entity. */
        RESOLVED,
        /** The JSON of the result, or of a response entity's body. */
        VALUE,
        /** The bytes of an HTTP response, which are UTF-8. */
        TEXT,
        /** The bytes of an HTTP response, in Base64. */
        BINARY,
        /** An exception that {@code recordFor} lists. */
        THROWN,
        /** The text of another stored result, encrypted. */
        ENCRYPTED,
        /** Why there is no result. */
        NONE
    }

    /** Drops cookies, which may be credentials, and so must be neither stored nor replayed. */
    public StoredResult {
        headers = headers.stream()
                .filter(header -> !header.getKey().toLowerCase(Locale.ROOT).startsWith("set-cookie"))
                .toList();
    }

    /** Returns a result without status or headers. */
    public static StoredResult of(Kind kind, String body) {
        return new StoredResult(kind, 0, List.of(), body);
    }

    /** Returns a rendered HTTP response. */
    public static StoredResult ofResponse(int status, List<Map.Entry<String, String>> headers, byte[] body) {
        String text = new String(body, UTF_8);
        return Arrays.equals(text.getBytes(UTF_8), body)
                ? new StoredResult(Kind.TEXT, status, headers, text)
                : new StoredResult(
                        Kind.BINARY, status, headers, Base64.getEncoder().encodeToString(body));
    }

    /** Reads the text form, or throws. */
    public static StoredResult parse(String text) {
        int end = text.indexOf("\n\n");
        List<String> lines = text.substring(0, end).lines().toList();
        String[] first = lines.get(0).split(" ", 2);
        List<Map.Entry<String, String>> headers = lines.stream()
                .skip(1)
                .map(line -> line.split(": ", 2))
                .map(parts -> Map.entry(parts[0], parts[1]))
                .toList();
        return new StoredResult(Kind.valueOf(first[0]), Integer.parseInt(first[1]), headers, text.substring(end + 2));
    }

    /** Tells whether this is an HTTP response as it was sent. */
    public boolean isRendered() {
        return kind == Kind.TEXT || kind == Kind.BINARY;
    }

    /** Returns the bytes of a rendered response. */
    public byte[] bytes() {
        return kind == Kind.BINARY ? Base64.getDecoder().decode(body) : body.getBytes(UTF_8);
    }

    /** Returns the text form. */
    public String text() {
        StringBuilder text =
                new StringBuilder().append(kind).append(' ').append(status).append('\n');
        for (Map.Entry<String, String> header : headers) {
            String line = header.getKey() + ": " + header.getValue();
            text.append(line.replace('\r', ' ').replace('\n', ' ')).append('\n');
        }
        return text.append('\n').append(body).toString();
    }
}
