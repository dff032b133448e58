package io.lockonce.support.advice;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.Map;

/** Gives an annotation to methods that have none, because a setting asks for it. */
@FunctionalInterface
public interface ImpliedAnnotations {

    /** Gives none. */
    ImpliedAnnotations NONE = beanClass -> Map.of();

    /**
     * An annotation that a method is treated as having.
     *
     * @param setting the name of the property that asks for it
     * @param optOut a sentence that says how to leave the method out
     */
    record Implied(Annotation annotation, String setting, String optOut) {}

    /** Returns them by method. It must create no bean, since it is asked while proxies are made. */
    Map<Method, Implied> of(Class<?> beanClass);
}
