package io.lockonce.idempotent.internal.caller;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What in an HTTP request could identify its user.
 *
 * @param tokens headers, query parameters and bound attributes
 * @param cookies by name. A valid session's cookie is under {@link #SESSION}, or left out if the session is the user.
 */
public record Credentials(Map<String, ?> tokens, Map<String, ?> cookies) {

    /** No cookie has this name. */
    public static final String SESSION = "\0session";

    /** Returns those of the first source that finds a request. */
    static @Nullable Credentials find(List<Source> sources, Function<Object, @Nullable Object> context) {
        return sources.stream()
                .flatMap(source -> Stream.ofNullable(source.find(context)))
                .findFirst()
                .orElse(null);
    }

    Credentials withoutSession() {
        Map<String, ?> others = new HashMap<>(cookies);
        others.remove(SESSION);
        return new Credentials(tokens, others);
    }

    /** A bean that knows one web stack's requests. */
    @FunctionalInterface
    public interface Source {

        /**
         * Returns the credentials of the request that a call belongs to, or null if there is none.
         *
         * @param context looks an entry up in an asynchronous call's context
         */
        @Nullable
        Credentials find(Function<Object, @Nullable Object> context);
    }
}
