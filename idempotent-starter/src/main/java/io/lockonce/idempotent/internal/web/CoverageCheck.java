package io.lockonce.idempotent.internal.web;

import io.lockonce.idempotent.internal.advice.CoveredHandlers;
import io.lockonce.idempotent.internal.advice.CoveredPaths;
import io.lockonce.idempotent.internal.advice.RoutePatterns;
import io.lockonce.internal.Keys;
import io.lockonce.support.SetupException;
import io.lockonce.support.check.SetupCheck;
import io.lockonce.support.check.SetupProblems;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.target.SingletonTargetSource;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.core.BridgeMethodResolver;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.env.Environment;
import org.springframework.stereotype.Controller;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.InitBinder;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.method.HandlerMethod;

/** Fails start-up unless everything that Spring serves under the covered paths is guarded. */
public record CoverageCheck(ConfigurableListableBeanFactory beans) implements SetupCheck.Step {

    private static final String CLASS_PROXIES = "Set spring.aop.proxy-target-class=true.";

    /** Spring calls a controller's methods with these annotations by reflection, as it calls its handlers. */
    private static final List<Class<? extends Annotation>> CALLBACKS =
            List.of(ExceptionHandler.class, InitBinder.class, ModelAttribute.class);

    @Override
    public void check(SetupProblems problems) {
        CoveredPaths paths = CoveredPaths.of(beans);
        if (paths == null) {
            return;
        }
        Mapping.Source source = beans.getBean(Mapping.Source.class);
        List<Mapping> mappings = Stream.concat(source.handlers().stream(), source.routes().stream())
                .filter(mapping -> CoveredPaths.METHODS.contains(mapping.method()))
                .toList();
        // A test slice turns auto-configuration off, and has only some of the controllers.
        if (beans.getBean(Environment.class)
                .getProperty(EnableAutoConfiguration.ENABLED_OVERRIDE_PROPERTY, Boolean.class, true)) {
            paths.included().forEach(pattern -> problems.attempt(() -> requireHandler(pattern, mappings)));
        }
        CoveredHandlers covered = new CoveredHandlers(paths, beans);
        mappings.stream()
                .filter(mapping -> paths.reaches(mapping.method(), mapping.pattern()))
                .forEach(mapping -> problems.attempt(() -> requireGuard(mapping, covered)));
        for (String name : beans.getSingletonNames()) {
            problems.attempt(() -> requireVisible(beans.getSingleton(name), covered));
        }
    }

    /** Spring serves none of a controller's mappings, covered or not, once a JDK proxy hides its annotations. */
    private static void requireVisible(@Nullable Object bean, CoveredHandlers covered) {
        if (bean != null
                && AopUtils.isJdkDynamicProxy(bean)
                && bean instanceof Advised proxy
                && proxy.getTargetSource() instanceof SingletonTargetSource target
                && !covered.of(AopUtils.getTargetClass(target.getTarget())).isEmpty()) {
            throw new SetupException(
                    CoveredPaths.PATHS + " covers "
                            + AopUtils.getTargetClass(target.getTarget()).getName()
                            + ", which has a JDK proxy that hides its handlers.",
                    CLASS_PROXIES + " " + CoveredHandlers.OPT_OUT);
        }
    }

    private static void requireHandler(String pattern, List<Mapping> mappings) {
        if (mappings.stream()
                .noneMatch(mapping -> RoutePatterns.overlap(pattern, RoutePatterns.plain(mapping.pattern())))) {
            throw new SetupException(
                    CoveredPaths.PATHS + " has " + Keys.quote(pattern) + ", which covers no POST or PATCH handler.",
                    "Write it as the handlers' mappings are written, without the context path."
                            + " End it with /** to cover the paths below it.");
        }
    }

    private static void requireGuard(Mapping mapping, CoveredHandlers covered) {
        HandlerMethod handler = mapping.handler();
        if (handler == null) {
            throw refuse(mapping, "it is a functional route", "Move it to a controller.");
        }
        Class<?> type = handler.getBeanType();
        Method method = BridgeMethodResolver.findBridgedMethod(handler.getMethod());
        if (covered.isExempt(type, method)) {
            return;
        }
        if (!AnnotatedElementUtils.hasAnnotation(type, Controller.class)) {
            throw refuse(mapping, type.getName() + " is not a @Controller", "Serve it from a controller.");
        }
        if (Proxy.isProxyClass(type)) {
            throw refuse(mapping, "its controller has a JDK proxy", CLASS_PROXIES);
        }
        if (Modifier.isFinal(type.getModifiers())) {
            throw refuse(mapping, type.getName() + " is final", "Remove final from the class.");
        }
        if (!covered.of(type).containsKey(method)
                || !covered.operations(type, method)
                        .contains(CoveredPaths.operation(mapping.method(), mapping.pattern()))) {
            throw refuse(
                    mapping,
                    "the annotations of " + handler
                            + " do not show that path, as with a path prefix that is set in code",
                    "Put @Idempotent on the handler.");
        }
        List<Method> called = new ArrayList<>(CoveredHandlers.handlersOf(type));
        ReflectionUtils.doWithMethods(
                type,
                called::add,
                each -> !Modifier.isStatic(each.getModifiers())
                        && CALLBACKS.stream().anyMatch(kind -> AnnotatedElementUtils.hasAnnotation(each, kind)));
        for (Method other : called) {
            // It would run on the proxy itself, whose fields are null. The advice reports those that it covers.
            if ((other.getModifiers() & (Modifier.FINAL | Modifier.PRIVATE)) != 0
                    && covered.operations(type, other).isEmpty()) {
                throw refuse(
                        mapping,
                        "its controller needs a proxy, and its method " + other.getName() + " is final or private",
                        "Make that method public, and not final.");
            }
        }
    }

    private static SetupException refuse(Mapping mapping, String cause, String cure) {
        return new SetupException(
                CoveredPaths.PATHS + " covers " + mapping.method() + " " + mapping.pattern()
                        + ", which cannot be guarded, because " + cause + ".",
                cure + " " + CoveredHandlers.OPT_OUT);
    }
}
