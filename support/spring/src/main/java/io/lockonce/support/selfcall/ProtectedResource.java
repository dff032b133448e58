package io.lockonce.support.selfcall;

import io.lockonce.support.advice.AdvisedMethod;
import java.lang.annotation.Annotation;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ObjectUtils;

/**
 * The lock or record that one annotation refers to. Both starters use the same attribute names. Attributes that are not
 * listed here, such as a wait time, do not affect which lock or record it is.
 */
final class ProtectedResource {

    private static final List<String> NAMES =
            List.of("backend", "segments", "shared", "machine", "table", "idColumn", "versionColumn", "role");
    private static final List<String> EXPRESSIONS = List.of("token", "id", "to", "expected", "newer", "where");

    /** Quoted text, a variable, a property or getter, or white space. */
    private static final Pattern PART = Pattern.compile("'[^']*'|\"[^\"]*\"|#(\\w+)|\\??\\.(\\w+)(\\(\\))?|\\s+");

    private static final Pattern LIST = Pattern.compile("\\{[^{}()\\[\\]'\"]*}");
    private static final String UNKNOWN = "#?";

    private final AdvisedMethod method;
    private final Class<? extends Annotation> type;
    private final Map<String, Object> attributes;
    private final Map<String, Integer> variables;

    ProtectedResource(AdvisedMethod method, Annotation annotation) {
        this.method = method;
        type = annotation.annotationType();
        attributes = AnnotationUtils.getAnnotationAttributes(annotation);
        variables = method.variables(type);
    }

    /**
     * Tells whether a caller with this annotation already has everything that the inner annotation would acquire.
     *
     * @param arguments the other method's arguments, as paths from this one's
     */
    boolean covers(ProtectedResource inner, List<String> arguments) {
        List<String> own = IntStream.range(0, method.method().getParameterCount())
                .mapToObj(i -> "#" + i)
                .toList();
        Predicate<String> sameValue = name -> expression(name, own).equals(inner.expression(name, arguments));
        List<String> keys = keys(own);
        return name().equals(inner.name())
                && NAMES.stream().allMatch(name -> text(name).equals(inner.text(name)))
                && EXPRESSIONS.stream().allMatch(sameValue)
                && inner.keys(arguments).stream()
                        .allMatch(key ->
                                keys.stream().anyMatch(held -> key.equals(held) || key.equals(held + SelfCall.ELEMENT)))
                && (is("allSegments")
                        || (!inner.is("allSegments") && (inner.is("anySegment") || sameValue.test("segmentBy"))))
                && holders() <= inner.holders();
    }

    private String name() {
        boolean unnamed = attributes.containsKey("name")
                && text("name").isEmpty()
                && text("key").isEmpty();
        return unnamed ? method.stableName(type) : text("name");
    }

    private int holders() {
        return text("mode").equals("READ") ? Integer.MAX_VALUE : (Integer) attributes.getOrDefault("permits", 1);
    }

    private List<String> keys(List<String> arguments) {
        String key = expression("key", arguments);
        return LIST.matcher(key).matches()
                ? List.of(key.substring(1, key.length() - 1).split(",", -1))
                : List.of(key);
    }

    /** Returns the expression with paths in place of its variables, and one spelling for a property and its getter. */
    private String expression(String attribute, List<String> arguments) {
        String source = text(attribute);
        return source.isEmpty()
                ? source
                : PART.matcher(source).replaceAll(part -> {
                    if (part.group(1) != null) {
                        int index = variables.getOrDefault(part.group(1), -1);
                        String path = index >= 0 && index < arguments.size() ? arguments.get(index) : "";
                        return Matcher.quoteReplacement(index < 0 ? part.group() : path.isEmpty() ? UNKNOWN : path);
                    } else if (part.group(2) != null) {
                        return "." + (part.group(3) == null ? part.group(2) : SelfCall.property(part.group(2)));
                    }
                    return Matcher.quoteReplacement(part.group().strip());
                });
    }

    private boolean is(String attribute) {
        return text(attribute).equals("true");
    }

    private String text(String attribute) {
        String text = ObjectUtils.nullSafeToString(attributes.getOrDefault(attribute, ""));
        try {
            return text.contains("${") ? method.resolve(text) : text;
        } catch (IllegalArgumentException notSetAtBuildTime) {
            return text;
        }
    }
}
