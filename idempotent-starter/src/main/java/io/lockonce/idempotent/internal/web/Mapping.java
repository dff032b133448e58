package io.lockonce.idempotent.internal.web;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.method.HandlerMethod;

/**
 * One HTTP method and pattern that the application serves.
 *
 * @param handler null for a functional route
 */
public record Mapping(
        String method, String pattern, @Nullable HandlerMethod handler) {

    /** Returns the mappings of one handler. Without methods, it takes them all. */
    public static Stream<Mapping> allOf(
            Set<RequestMethod> methods, Stream<String> patterns, @Nullable HandlerMethod handler) {
        return patterns.flatMap(pattern -> (methods.isEmpty() ? Stream.of(RequestMethod.values()) : methods.stream())
                .map(method -> new Mapping(method.name(), pattern, handler)));
    }

    /** A bean that asks Spring MVC or WebFlux for its mappings. */
    public interface Source {

        /** Returns those of handler methods. */
        List<Mapping> handlers();

        /** Returns the functional routes whose path can be told. */
        List<Mapping> routes();
    }
}
