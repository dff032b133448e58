package io.lockonce.support.advice;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * The methods of one bean class that some annotations apply to. Spring's own search starts from the class that declares
 * a method, and so misses an interface that only a subclass implements.
 */
final class AnnotatedMethods {

    private final Class<?> beanClass;

    /** From each implementation to the declarations whose hierarchies carry annotations, nearest first. */
    private final Map<Method, List<Method>> declarations = new LinkedHashMap<>();

    private final Map<Method, ImpliedAnnotations.Implied> implied;

    AnnotatedMethods(Class<?> beanClass, List<Class<? extends Annotation>> types, ImpliedAnnotations settings) {
        this.beanClass = beanClass;
        implied = settings.of(beanClass);
        implied.keySet().forEach(method -> declarations.put(method, new ArrayList<>(List.of(method))));
        if (AnnotationUtils.isCandidateClass(beanClass, types)) {
            candidates().stream()
                    .filter(method ->
                            types.stream().anyMatch(type -> AnnotatedElementUtils.hasAnnotation(method, type)))
                    .forEach(method -> declarations
                            .computeIfAbsent(implementation(method), first -> new ArrayList<>())
                            .add(method));
        }
    }

    List<AdvisedMethod> advised(ConfigurableListableBeanFactory beans) {
        return declarations.keySet().stream()
                .map(method -> advised(method, beans))
                .toList();
    }

    AdvisedMethod advised(Method called, ConfigurableListableBeanFactory beans) {
        Method method = implementation(called);
        return new AdvisedMethod(beanClass, method, declarationsOf(called), implied.get(method), beans);
    }

    /** For a JDK proxy, returns the interface's method, because the proxy's has no annotations or generic types. */
    private Method implementation(Method called) {
        return Proxy.isProxyClass(beanClass) ? called : AopUtils.getMostSpecificMethod(called, beanClass);
    }

    List<Method> declarationsOf(Method called) {
        return declarations.isEmpty() ? List.of() : declarations.getOrDefault(implementation(called), List.of());
    }

    private List<Method> candidates() {
        List<Method> methods = new ArrayList<>();
        try {
            if (!Proxy.isProxyClass(beanClass)) {
                ReflectionUtils.doWithMethods(beanClass, methods::add, ReflectionUtils.USER_DECLARED_METHODS);
            }
            for (Class<?> implemented : ClassUtils.getAllInterfacesForClassAsSet(beanClass)) {
                ReflectionUtils.doWithMethods(implemented, methods::add, ReflectionUtils.USER_DECLARED_METHODS);
            }
            return methods;
        } catch (IllegalStateException unreadable) {
            // Its methods mention a class that is absent, as a library's optional support does.
            return List.of();
        }
    }
}
