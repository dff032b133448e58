package io.lockonce.idempotent.internal.advice;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.internal.Keys;
import io.lockonce.support.SetupException;
import io.lockonce.support.advice.ImpliedAnnotations;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.env.Environment;

/** The requests that {@code lockonce.idempotent.http.paths} makes idempotent, and the annotation that each gets. */
public final class CoveredPaths {

    public static final String PATHS = HttpProperties.PREFIX + ".paths";
    public static final String EXCLUDE = HttpProperties.PREFIX + ".exclude";

    /** A bean that only a web application has. Any other has no requests to cover. */
    public static final String CHECK = "lockonceCoverageCheck";

    /** The HTTP methods that are not idempotent by themselves. */
    public static final List<String> METHODS = List.of("POST", "PATCH");

    private final HttpProperties settings;
    private final List<String> included;
    private final List<String> excluded;

    private CoveredPaths(HttpProperties settings) {
        this.settings = settings;
        included = patterns(PATHS, settings.paths());
        excluded = patterns(EXCLUDE, settings.exclude());
    }

    /** Reads the settings, and returns null if they cover nothing. It creates no bean. */
    public static @Nullable CoveredPaths of(ConfigurableListableBeanFactory beans) {
        if (!beans.containsBeanDefinition(CHECK)) {
            return null;
        }
        Binder binder = Binder.get(environment(beans));
        return binder.bind(PATHS, Bindable.listOf(String.class))
                        .orElseGet(List::of)
                        .isEmpty()
                ? null
                : new CoveredPaths(binder.bindOrCreate(HttpProperties.PREFIX, HttpProperties.class));
    }

    /** Asks by name, since a search by type could create factory beans too early. */
    static Environment environment(BeanFactory beans) {
        return beans.getBean(ConfigurableApplicationContext.ENVIRONMENT_BEAN_NAME, Environment.class);
    }

    /** Returns what gives the covered handlers their annotation. */
    public static ImpliedAnnotations annotations(ConfigurableListableBeanFactory beans) {
        CoveredPaths paths = of(beans);
        return paths == null ? ImpliedAnnotations.NONE : new CoveredHandlers(paths, beans);
    }

    /** Returns the name of the operation behind a mapping. Records are kept under it, so it must never change. */
    public static String operation(String method, String pattern) {
        return method + " " + RoutePatterns.plain(pattern);
    }

    private static List<String> patterns(String property, @Nullable List<String> values) {
        List<String> patterns = new ArrayList<>();
        for (String value : Objects.requireNonNullElse(values, List.<String>of())) {
            String pattern = RoutePatterns.plain(value);
            boolean wellFormed = value.startsWith("/")
                    && !value.matches(".*\\{[^}]*:.*")
                    && !pattern.matches(".*([?{}\\s]|[^/]\\*\\*|\\*\\*[^/]).*");
            if (!wellFormed) {
                throw new SetupException(
                        property + " has " + Keys.quote(value) + ", which is not a path pattern.",
                        "Write one such as /api/** or /orders/{id}/pay, with no regular expression.");
            }
            patterns.add(pattern);
        }
        return List.copyOf(patterns);
    }

    /** Returns the patterns of the setting, with wildcards for variables. */
    public List<String> included() {
        return included;
    }

    /** Tells whether some request to this mapping is covered. */
    public boolean reaches(String method, String pattern) {
        String plain = RoutePatterns.plain(pattern);
        return METHODS.contains(method)
                && included.stream().anyMatch(each -> RoutePatterns.overlap(each, plain))
                && excluded.stream().noneMatch(each -> RoutePatterns.contains(each, plain));
    }

    /** Tells whether every request to this mapping is covered. */
    public boolean coversAll(String pattern) {
        String plain = RoutePatterns.plain(pattern);
        return includesAll(plain) && excluded.stream().noneMatch(each -> RoutePatterns.overlap(each, plain));
    }

    /** Tells whether a request is covered. */
    boolean covers(Arrival request) {
        return METHODS.contains(request.method())
                && (includesAll(RoutePatterns.plain(request.pattern()))
                        || included.stream().anyMatch(each -> RoutePatterns.matches(each, request.path())))
                && excluded.stream().noneMatch(each -> RoutePatterns.matches(each, request.path()));
    }

    private boolean includesAll(String plain) {
        return included.stream().anyMatch(each -> RoutePatterns.contains(each, plain));
    }

    /** Returns the annotation that the settings stand for. */
    public Idempotent annotation(String operation) {
        return MergedAnnotation.of(
                        Idempotent.class,
                        Map.of(
                                "name",
                                operation,
                                "required",
                                settings.required(),
                                "anonymous",
                                settings.anonymous(),
                                "transactional",
                                settings.transactional()))
                .synthesize();
    }
}
