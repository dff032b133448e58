package io.lockonce.support;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.beans.factory.aot.BeanRegistrationAotContribution;
import org.springframework.beans.factory.aot.BeanRegistrationAotProcessor;
import org.springframework.beans.factory.support.RegisteredBean;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/**
 * Tells a native image what the advice will reach by reflection in a bean's annotated methods. It also looks for calls
 * through {@code this}, because the image will have no class files in which to do so.
 */
public abstract class AnnotatedBeanHints implements BeanRegistrationAotProcessor {

    private final List<Class<? extends Annotation>> types;

    /** Creates the processor for methods that carry any of these annotations. */
    protected AnnotatedBeanHints(List<Class<? extends Annotation>> types) {
        this.types = List.copyOf(types);
    }

    /**
     * Adds what one starter needs beyond the method itself and its expressions.
     *
     * @param values the types of what the method's expressions read from arguments, beans and classes
     */
    protected abstract void register(AdvisedMethod method, Set<ResolvableType> values, ReflectionHints hints);

    @Override
    public final @Nullable BeanRegistrationAotContribution processAheadOfTime(RegisteredBean bean) {
        Class<?> beanClass = ClassUtils.getUserClass(bean.getBeanClass());
        AnnotatedMethods methods = new AnnotatedMethods(beanClass, types);
        if (methods.implementations().isEmpty()) {
            return null;
        }
        SelfCallCheck selfCalls = new SelfCallCheck();
        selfCalls.add(
                beanClass,
                methods.implementations().stream()
                        .map(method -> new AdvisedMethod(
                                beanClass, method, methods.declarationsOf(method), bean.getBeanFactory()))
                        .toList(),
                types);
        selfCalls.requireNone();
        return (generation, code) -> {
            RuntimeHints hints = generation.getRuntimeHints();
            for (Method method : methods.implementations()) {
                List<Method> declarations = methods.declarationsOf(method);
                declarations.forEach(each -> hints.reflection().registerMethod(each, ExecutableMode.INVOKE));
                registerAdvised(new AdvisedMethod(beanClass, method, declarations, bean.getBeanFactory()), hints);
            }
        };
    }

    private void registerAdvised(AdvisedMethod method, RuntimeHints hints) {
        hints.reflection().registerMethod(method.method(), ExecutableMode.INVOKE);
        List<Annotation> annotations = types.stream()
                .<Annotation>flatMap(type -> method.annotation(type).stream())
                .toList();
        for (Annotation annotation : annotations) {
            // Spring reads an annotation's attributes by reflection, and merges a composed one into a proxy.
            hints.reflection().registerType(annotation.annotationType(), MemberCategory.INVOKE_PUBLIC_METHODS);
            hints.proxies().registerJdkProxy(annotation.annotationType());
        }
        register(method, ExpressionHints.register(method, annotations, hints.reflection()), hints.reflection());
    }
}
