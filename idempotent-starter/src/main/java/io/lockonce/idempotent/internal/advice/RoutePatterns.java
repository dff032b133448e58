package io.lockonce.idempotent.internal.advice;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.http.server.PathContainer;
import org.springframework.util.AntPathMatcher;
import org.springframework.util.StringUtils;

/** Compares path patterns with each other, and with paths. */
public final class RoutePatterns {

    private static final AntPathMatcher MATCHER = new AntPathMatcher();
    private static final Pattern VARIABLE = Pattern.compile("\\{(?:[^{}]|\\{[^{}]*+})*+}");

    private RoutePatterns() {}

    /** Returns the pattern with wildcards for its variables, so that renaming one changes nothing. */
    public static String plain(String pattern) {
        String plain = VARIABLE.matcher(pattern)
                .replaceAll(variable -> variable.group().startsWith("{*") ? "**" : "*");
        return plain.startsWith("/") ? plain : "/" + plain;
    }

    /** Returns the pattern of a method inside that of its class. */
    static String combine(String outer, String inner) {
        return MATCHER.combine(outer, inner);
    }

    /** Tells whether one plain pattern matches every path that another does. */
    static boolean contains(String outer, String inner) {
        return match(outer, inner)
                && (!inner.contains("**") || withoutFinalSlash(outer).endsWith("**"));
    }

    /** Tells whether a plain pattern matches a request's path, which is decoded as Spring does for its mappings. */
    static boolean matches(String pattern, String path) {
        return match(
                pattern,
                PathContainer.parsePath(path).elements().stream()
                        .map(element -> element instanceof PathContainer.PathSegment segment
                                ? segment.valueToMatch().replace("/", "%2F")
                                : element.value())
                        .collect(Collectors.joining()));
    }

    /** Ignores a final slash, as {@link #overlap} does. Otherwise a pattern could pass start-up and cover nothing. */
    private static boolean match(String pattern, String path) {
        return MATCHER.match(withoutFinalSlash(pattern), withoutFinalSlash(path));
    }

    private static String withoutFinalSlash(String path) {
        return path.length() > 1 && path.endsWith("/") ? path.substring(0, path.length() - 1) : path;
    }

    /** Tells whether some path may match both plain patterns. */
    public static boolean overlap(String one, String other) {
        return overlap(segments(one), segments(other));
    }

    private static boolean overlap(List<String> one, List<String> other) {
        if (one.isEmpty() || other.isEmpty()) {
            return Stream.concat(one.stream(), other.stream()).allMatch("**"::equals);
        }
        String first = one.get(0);
        String second = other.get(0);
        if (first.equals("**") || second.equals("**")) {
            return overlap(rest(one), other) || overlap(one, rest(other));
        }
        boolean alike = (MATCHER.isPattern(first) && MATCHER.isPattern(second))
                || MATCHER.match(first, second)
                || MATCHER.match(second, first);
        return alike && overlap(rest(one), rest(other));
    }

    private static List<String> segments(String pattern) {
        return List.of(StringUtils.tokenizeToStringArray(pattern, "/"));
    }

    private static List<String> rest(List<String> segments) {
        return segments.subList(1, segments.size());
    }
}
