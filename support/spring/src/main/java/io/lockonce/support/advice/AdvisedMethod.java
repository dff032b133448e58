package io.lockonce.support.advice;

import io.lockonce.support.SetupException;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.MethodParameter;
import org.springframework.core.ParameterNameDiscoverer;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedMethod;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** An annotated method of one bean class, with access to its annotations and to the application. */
public final class AdvisedMethod {

    private static final ParameterNameDiscoverer NAMES = new DefaultParameterNameDiscoverer();

    private final Class<?> beanClass;
    private final Method method;
    private final List<Method> declarations;
    private final ImpliedAnnotations.@Nullable Implied implied;
    private final ConfigurableListableBeanFactory beans;
    private final Map<Class<?>, Optional<? extends Annotation>> annotations = new ConcurrentHashMap<>(2);

    AdvisedMethod(
            Class<?> beanClass,
            Method method,
            List<Method> declarations,
            ImpliedAnnotations.@Nullable Implied implied,
            ConfigurableListableBeanFactory beans) {
        this.beanClass = beanClass;
        this.method = method;
        this.declarations = declarations;
        this.implied = implied;
        this.beans = beans;
        if (implied != null) {
            annotations.put(implied.annotation().annotationType(), Optional.of(implied.annotation()));
        }
    }

    /** Returns the methods of a bean class that carry any of these annotations. */
    public static List<AdvisedMethod> allOf(
            Class<?> beanClass, List<Class<? extends Annotation>> types, ConfigurableListableBeanFactory beans) {
        return allOf(beanClass, types, ImpliedAnnotations.NONE, beans);
    }

    /** As the other {@code allOf}, with the methods to which a setting gives one of the annotations. */
    public static List<AdvisedMethod> allOf(
            Class<?> beanClass,
            List<Class<? extends Annotation>> types,
            ImpliedAnnotations implied,
            ConfigurableListableBeanFactory beans) {
        return new AnnotatedMethods(beanClass, types, implied).advised(beans);
    }

    /** Returns this method as if it had the given annotation of this type, or none for null. */
    public <A extends Annotation> AdvisedMethod with(Class<A> type, @Nullable A annotation) {
        AdvisedMethod changed = new AdvisedMethod(beanClass, method, declarations, implied, beans);
        changed.annotations.put(type, Optional.ofNullable(annotation));
        return changed;
    }

    /** Tells whether the method has its annotation from a setting. See {@link ImpliedAnnotations}. */
    public boolean isImplied() {
        return implied != null;
    }

    /** Returns the bean's class, without any generated subclass. */
    public Class<?> beanClass() {
        return beanClass;
    }

    /** Returns the method that implements the call. */
    public Method method() {
        return method;
    }

    /** Returns the method's declarations that have or inherit an annotation, nearest first. */
    public List<Method> declarations() {
        return declarations;
    }

    /** Returns the application's beans. */
    public ConfigurableListableBeanFactory beans() {
        return beans;
    }

    /** Returns the declared return type, with the bean class's type arguments filled in. */
    public ResolvableType returnType() {
        return ResolvableType.forMethodReturnType(method, beanClass);
    }

    /** Returns the parameters, each with the annotations that it has here or in an overridden method. */
    public List<MethodParameter> parameters() {
        return List.of(new AnnotatedMethod(method).getMethodParameters());
    }

    /** Returns all annotations of the method, with those of the methods that it overrides. */
    public MergedAnnotations methodAnnotations() {
        return MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY);
    }

    /** Returns all annotations of the bean's class, with those of its supertypes. */
    public MergedAnnotations classAnnotations() {
        return MergedAnnotations.from(beanClass, SearchStrategy.TYPE_HIERARCHY);
    }

    /** Tells whether the method or its class has the annotation with this class name. */
    public boolean isAnnotated(String type) {
        return methodAnnotations().isPresent(type) || classAnnotations().isPresent(type);
    }

    /** Returns the annotation from the method or the nearest one that it overrides, composed annotations included. */
    public <A extends Annotation> Optional<A> annotation(Class<A> type) {
        return this.annotations.computeIfAbsent(type, first -> find(type)).map(type::cast);
    }

    private <A extends Annotation> Optional<A> find(Class<A> type) {
        MergedAnnotations annotations = annotationsWith(type);
        MergedAnnotation<A> nearest = annotations.get(type);
        if (!nearest.isPresent()) {
            return Optional.empty();
        }
        long copies = annotations.stream(type)
                .filter(other -> other.getAggregateIndex() == nearest.getAggregateIndex())
                .map(MergedAnnotation::synthesize)
                .distinct()
                .count();
        if (copies > 1) {
            throw refuse(type, "is present more than once, through composed annotations.", "Keep one of them.");
        }
        return Optional.of(nearest.synthesize());
    }

    /** Returns a new map from each variable of the annotation's expressions to its parameter's index. */
    public Map<String, Integer> variables(Class<? extends Annotation> type) {
        Map<String, Integer> variables = new LinkedHashMap<>();
        // The names beside the annotation come first, because an overriding method may have changed them.
        for (Method source : List.of(annotatedMethod(type), method)) {
            @Nullable String[] names = NAMES.getParameterNames(source);
            for (int i = 0; names != null && i < names.length; i++) {
                variables.putIfAbsent(String.valueOf(names[i]), i);
            }
        }
        for (int i = 0; i < method.getParameterCount(); i++) {
            variables.putIfAbsent("p" + i, i);
            variables.putIfAbsent("a" + i, i);
        }
        return variables;
    }

    /** Tells whether the compiler has kept the names of the parameters. */
    public boolean hasParameterNames(Class<? extends Annotation> type) {
        return NAMES.getParameterNames(annotatedMethod(type)) != null || NAMES.getParameterNames(method) != null;
    }

    /** Returns the method that carries the annotation, which may be one that {@link #method} overrides. */
    private Method annotatedMethod(Class<? extends Annotation> type) {
        return annotationsWith(type).get(type).getSource() instanceof Method source ? source : method;
    }

    private MergedAnnotations annotationsWith(Class<? extends Annotation> type) {
        return declarations.stream()
                .map(each -> MergedAnnotations.from(each, SearchStrategy.TYPE_HIERARCHY))
                .filter(annotations -> annotations.isPresent(type))
                .findFirst()
                .orElseGet(() -> MergedAnnotations.of(List.of()));
    }

    /** Returns a name for the method that is the same in every JVM. It avoids the names of generated classes. */
    public String stableName(Class<? extends Annotation> type) {
        Class<?> declaring = annotatedMethod(type).getDeclaringClass();
        boolean generated =
                Proxy.isProxyClass(beanClass) || beanClass.isSynthetic() || !declaring.isAssignableFrom(beanClass);
        return ClassUtils.getQualifiedMethodName(method, generated ? declaring : beanClass);
    }

    /** Fills in an attribute's <code>${...}</code>, or throws an {@link IllegalArgumentException} if it cannot. */
    public String resolve(String attribute) {
        return beans.getBean(Environment.class).resolveRequiredPlaceholders(attribute);
    }

    /** As {@link #resolve}, for an attribute that is fixed text, where a '#' can only be a misplaced expression. */
    public String resolveName(String attribute) {
        if (attribute.contains("#")) {
            throw new IllegalArgumentException(
                    "name is \"" + attribute + "\", but it is fixed text. Put the expression in key.");
        }
        return resolve(attribute);
    }

    /** Returns the start-up failure for this annotation on this method; {@code problem} continues the sentence. */
    public SetupException refuse(Class<? extends Annotation> type, String problem, String action) {
        return new SetupException(
                describe(type) + " " + problem, implied == null ? action : action + " " + implied.optOut());
    }

    /** Names the annotation and the method, to begin a message. */
    public String describe(Class<? extends Annotation> type) {
        String description = "@" + type.getSimpleName() + " on " + stableName(type);
        return implied == null ? description : description + " (from " + implied.setting() + ")";
    }
}
