package io.lockonce.idempotent.internal.advice;

import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.ImpliedAnnotations;
import io.lockonce.support.advice.Supertypes;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.BridgeMethodResolver;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.stereotype.Controller;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.service.annotation.HttpExchange;

/**
 * Finds the handlers under the covered paths. Proxies are made before Spring has read its mappings, so this reads the
 * mapping annotations itself, and start-up compares the two afterwards.
 */
public record CoveredHandlers(CoveredPaths paths, ConfigurableListableBeanFactory beans) implements ImpliedAnnotations {

    public static final String OPT_OUT = "To leave it unguarded, add its path to " + CoveredPaths.EXCLUDE + ".";

    private static final Set<String> ERROR_CONTROLLERS = Set.of(
            "org.springframework.boot.web.servlet.error.ErrorController",
            "org.springframework.boot.webmvc.error.ErrorController");

    /** The attributes by which Spring chooses between the handlers of one HTTP method and path. */
    private static final List<String> CONDITIONS =
            List.of("params", "headers", "version", "consumes", "contentType", "produces", "accept");

    /** One mapping annotation. Without methods, it takes them all. */
    private record Declared(List<String> methods, List<String> patterns, List<String> conditions) {

        static final Declared NONE = new Declared(List.of(), List.of(), List.of());
    }

    @Override
    public Map<Method, Implied> of(Class<?> beanClass) {
        Map<Method, Implied> implied = new LinkedHashMap<>();
        if (AnnotatedElementUtils.hasAnnotation(beanClass, Controller.class)
                && !Modifier.isFinal(beanClass.getModifiers())) {
            for (Method method : handlersOf(beanClass)) {
                operations(beanClass, method).stream()
                        .findFirst()
                        .ifPresent(name ->
                                implied.put(method, new Implied(paths.annotation(name), CoveredPaths.PATHS, OPT_OUT)));
            }
        }
        return implied;
    }

    /** Returns the methods of a controller that have a mapping. */
    public static List<Method> handlersOf(Class<?> beanClass) {
        return MethodIntrospector.selectMethods(
                        beanClass, (ReflectionUtils.MethodFilter) method -> declaredOn(method) != null)
                .stream()
                .map(BridgeMethodResolver::findBridgedMethod)
                .toList();
    }

    /** Tells whether the setting leaves a handler alone: it has its own annotation, or answers for others' errors. */
    public boolean isExempt(Class<?> beanClass, Method method) {
        Declared mapping = Objects.requireNonNullElse(declaredOn(method), Declared.NONE);
        // An error page takes every HTTP method. Its controller may have ordinary handlers too.
        return (mapping.methods().isEmpty() && Supertypes.isAnyOf(beanClass, ERROR_CONTROLLERS))
                || AdvisedMethod.allOf(beanClass, Step.ANNOTATIONS, beans).stream()
                        .anyMatch(annotated -> annotated.method().equals(method));
    }

    /** Returns the names of a handler's covered operations, one for each HTTP method and pattern. */
    public Set<String> operations(Class<?> beanClass, Method method) {
        Declared inner = declaredOn(method);
        if (inner == null) {
            return Set.of();
        }
        Declared outer = Objects.requireNonNullElse(declaredOn(beanClass), Declared.NONE);
        List<String> methods = Stream.concat(outer.methods().stream(), inner.methods().stream())
                .toList();
        Set<String> names = new LinkedHashSet<>();
        for (String prefix : resolved(outer)) {
            for (String suffix : resolved(inner)) {
                String pattern = RoutePatterns.combine(prefix, suffix);
                (methods.isEmpty() ? CoveredPaths.METHODS : methods)
                        .stream()
                                .filter(each -> paths.reaches(each, pattern))
                                .forEach(each -> names.add(CoveredPaths.operation(each, pattern)));
            }
        }
        return names.isEmpty() || isExempt(beanClass, method) ? Set.of() : names;
    }

    /** Returns what tells a handler from the others of its operation, and does not change when it is renamed. */
    static List<String> conditionsOf(AdvisedMethod handler) {
        return Stream.of(handler.beanClass(), handler.method())
                .flatMap(element -> Stream.ofNullable(declaredOn(element)))
                .flatMap(declared -> declared.conditions().stream())
                .toList();
    }

    private static List<String> conditionsIn(Annotation mapping) {
        return CONDITIONS.stream()
                .filter(name -> !ObjectUtils.isEmpty(AnnotationUtils.getValue(mapping, name)))
                .map(name -> name + "=" + Arrays.deepToString(new Object[] {AnnotationUtils.getValue(mapping, name)}))
                .toList();
    }

    private List<String> resolved(Declared declared) {
        return declared.patterns().isEmpty()
                ? List.of("")
                : declared.patterns().stream()
                        .map(CoveredPaths.environment(beans)::resolvePlaceholders)
                        .toList();
    }

    private static @Nullable Declared declaredOn(AnnotatedElement element) {
        RequestMapping mapping = AnnotatedElementUtils.findMergedAnnotation(element, RequestMapping.class);
        if (mapping != null) {
            return new Declared(
                    Stream.of(mapping.method()).map(RequestMethod::name).toList(),
                    List.of(mapping.path()),
                    conditionsIn(mapping));
        }
        HttpExchange exchange = AnnotatedElementUtils.findMergedAnnotation(element, HttpExchange.class);
        return exchange == null
                ? null
                : new Declared(
                        exchange.method().isEmpty() ? List.of() : List.of(exchange.method()),
                        List.of(exchange.url()),
                        conditionsIn(exchange));
    }
}
