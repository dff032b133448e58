package io.lockonce.support.aot;

import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.ImpliedAnnotations;
import io.lockonce.support.selfcall.SelfCallCheck;
import java.lang.annotation.Annotation;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.beans.factory.aot.BeanRegistrationAotContribution;
import org.springframework.beans.factory.aot.BeanRegistrationAotProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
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

    /** Returns what gives further methods an annotation, by the settings at build time. */
    protected ImpliedAnnotations implied(ConfigurableListableBeanFactory beans) {
        return ImpliedAnnotations.NONE;
    }

    @Override
    public final @Nullable BeanRegistrationAotContribution processAheadOfTime(RegisteredBean bean) {
        Class<?> beanClass = ClassUtils.getUserClass(bean.getBeanClass());
        List<AdvisedMethod> methods =
                AdvisedMethod.allOf(beanClass, types, implied(bean.getBeanFactory()), bean.getBeanFactory());
        if (methods.isEmpty()) {
            return null;
        }
        SelfCallCheck selfCalls = new SelfCallCheck();
        selfCalls.add(
                beanClass,
                methods.stream().filter(method -> !method.isImplied()).toList(),
                types);
        selfCalls.requireNone();
        return (generation, code) -> methods.forEach(method -> registerAdvised(method, generation.getRuntimeHints()));
    }

    private void registerAdvised(AdvisedMethod method, RuntimeHints hints) {
        method.declarations().forEach(each -> hints.reflection().registerMethod(each, ExecutableMode.INVOKE));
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
