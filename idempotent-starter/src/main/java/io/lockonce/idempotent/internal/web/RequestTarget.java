package io.lockonce.idempotent.internal.web;

import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** The method, the path within the application, and the raw query of a request. */
public record RequestTarget(
        String method, String path, @Nullable String query) {

    /** These hidden form fields change each time a form is rendered, so they are not compared. */
    public static final Set<String> GUARD_FIELDS = Set.of("_csrf", KeyHeader.TOKEN_FIELD);

    /** Returns what a duplicate must repeat, in a list that can be added to. */
    public List<@Nullable Object> with(@Nullable Object payload, boolean narrowed) {
        // A container adds the session's id to the path until it knows that the client keeps cookies.
        List<@Nullable Object> parts =
                new ArrayList<>(Arrays.asList(method, path.replaceAll(";jsessionid=[^/;]*", ""), payload));
        if (!narrowed) {
            parts.add(parameters());
        }
        return parts;
    }

    Map<String, List<String>> parameters() {
        Map<String, List<String>> parameters = new HashMap<>();
        for (String pair : StringUtils.tokenizeToStringArray(query, "&")) {
            String[] parts = pair.split("=", 2);
            parameters
                    .computeIfAbsent(decode(parts[0]), name -> new ArrayList<>())
                    .add(parts.length == 1 ? "" : decode(parts[1]));
        }
        parameters.keySet().removeAll(GUARD_FIELDS);
        return parameters;
    }

    /** Decodes to one character for each byte, so that different bytes never become the same text. */
    private static String decode(String text) {
        return URLDecoder.decode(text.replaceAll("%(?!\\p{XDigit}{2})", "%25"), StandardCharsets.ISO_8859_1);
    }
}
