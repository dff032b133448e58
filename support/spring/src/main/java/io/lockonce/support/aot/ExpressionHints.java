package io.lockonce.support.aot;

import io.lockonce.support.advice.AdvisedMethod;
import java.lang.annotation.Annotation;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * Finds the members that a method's expressions can reach. SpEL knows no types until it runs, so this starts from the
 * declared types, and follows every member whose name occurs in an attribute. An extra hint does no harm.
 */
final class ExpressionHints {

    private static final Pattern WORD = Pattern.compile("(\\p{javaJavaIdentifierPart}+)");
    private static final Pattern BEAN = Pattern.compile("@'?([\\w$]+|(?<=')[^']+)");
    private static final Pattern TYPE = Pattern.compile("\\b(?:T\\(|new\\s)\\s*([\\w.$]+)");

    /** A generic type can lead to ever longer ones, as a {@code Node<T>} with a {@code Node<List<T>>} does. */
    private static final int MAX_DEPTH = 12;

    private final Set<String> names = new HashSet<>();
    private final Set<String> visited = new HashSet<>();
    private final Set<ResolvableType> values = new LinkedHashSet<>();
    private final ReflectionHints hints;

    private ExpressionHints(String source, ReflectionHints hints) {
        this.hints = hints;
        matches(WORD, source).forEach(word -> {
            String property = StringUtils.capitalize(word);
            names.addAll(List.of(word, "get" + property, "is" + property));
        });
    }

    /** Registers the members, and returns their types. */
    static Set<ResolvableType> register(AdvisedMethod method, List<Annotation> annotations, ReflectionHints hints) {
        String source = method.beans().getBean(Environment.class).resolvePlaceholders(textOf(annotations));
        ExpressionHints search = new ExpressionHints(source, hints);
        for (int i = 0; i < method.method().getParameterCount(); i++) {
            search.visit(ResolvableType.forMethodParameter(method.method(), i, method.beanClass()), 0);
        }
        search.visit(method.returnType(), 0);
        // What a concatenation or a literal gives.
        search.visit(ResolvableType.forClass(String.class), 0);
        matches(BEAN, source)
                .filter(method.beans()::containsBean)
                .flatMap(name -> Stream.ofNullable(method.beans().getType(name, false)))
                .forEach(type -> search.visit(ResolvableType.forClass(ClassUtils.getUserClass(type)), 0));
        ClassLoader loader = method.beans().getBeanClassLoader();
        matches(TYPE, source)
                .flatMap(name -> Stream.of(name, "java.lang." + name))
                .filter(name -> ClassUtils.isPresent(name, loader))
                .forEach(name -> {
                    Class<?> type = ClassUtils.resolveClassName(name, loader);
                    hints.registerType(type, MemberCategory.INVOKE_PUBLIC_CONSTRUCTORS);
                    search.visit(ResolvableType.forClass(type), 0);
                });
        return search.values;
    }

    private void visit(ResolvableType type, int depth) {
        Class<?> raw = ClassUtils.resolvePrimitiveIfNecessary(type.toClass());
        if (raw.isPrimitive() || depth > MAX_DEPTH || !visited.add(type.toString())) {
            return;
        }
        if (raw.isArray()) {
            visit(type.getComponentType(), depth + 1);
            return;
        }
        hints.registerType(raw);
        Stream.of(type.getGenerics()).forEach(argument -> visit(argument, depth + 1));
        for (Method method : raw.getMethods()) {
            if (names.contains(method.getName())) {
                follow(method, type, depth);
            }
        }
        for (Field field : raw.getFields()) {
            if (names.contains(field.getName())) {
                hints.registerField(field);
                visitValue(ResolvableType.forField(field, type), depth);
            }
        }
        if (raw.isRecord()) {
            // KeyText reads every part of a record that becomes a key.
            for (RecordComponent part : raw.getRecordComponents()) {
                follow(part.getAccessor(), type, depth);
            }
        }
    }

    private void follow(Method method, ResolvableType owner, int depth) {
        hints.registerMethod(method, ExecutableMode.INVOKE);
        visitValue(ResolvableType.forType(method.getGenericReturnType(), owner), depth);
    }

    private void visitValue(ResolvableType type, int depth) {
        values.add(type);
        visit(type, depth + 1);
    }

    private static String textOf(List<Annotation> annotations) {
        return annotations.stream()
                .flatMap(annotation -> AnnotationUtils.getAnnotationAttributes(annotation).values().stream())
                .flatMap(value -> value instanceof String[] several ? Stream.of(several) : Stream.of(value))
                .map(String::valueOf)
                .collect(Collectors.joining(" "));
    }

    private static Stream<String> matches(Pattern pattern, String source) {
        return pattern.matcher(source).results().map(match -> match.group(1));
    }
}
