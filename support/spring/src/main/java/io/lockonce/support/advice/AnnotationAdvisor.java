package io.lockonce.support.advice;

import io.lockonce.support.AdviceOrder.Position;
import io.lockonce.support.SetupException;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.MethodClassKey;
import org.springframework.core.Ordered;
import org.springframework.util.ClassUtils;

/** Advises the methods that carry certain annotations. Each method gets its own interceptor, which is created once. */
public final class AnnotationAdvisor implements PointcutAdvisor, Ordered {

    private final List<Class<? extends Annotation>> types;
    private final ImpliedAnnotations implied;
    private final Position position;
    private final ConfigurableListableBeanFactory beans;
    private final Function<AdvisedMethod, MethodInterceptor> reader;
    private final Pointcut pointcut = new StaticMethodMatcherPointcut() {
        @Override
        public boolean matches(Method method, Class<?> beanClass) {
            return !methodsOf(beanClass).declarationsOf(method).isEmpty();
        }
    };
    private final Map<Class<?>, AnnotatedMethods> classes = new ConcurrentHashMap<>();
    private final MethodInterceptor dispatcher = this::dispatch;
    private final Map<MethodClassKey, MethodInterceptor> interceptors = new ConcurrentHashMap<>();

    /**
     * Creates the advisor. An {@code AdviceCheck} must be registered beside it.
     *
     * @param reader reads a method's annotations, and throws a {@link SetupException} if they cannot work
     */
    public AnnotationAdvisor(
            List<Class<? extends Annotation>> types,
            Position position,
            ConfigurableListableBeanFactory beans,
            Function<AdvisedMethod, MethodInterceptor> reader) {
        this(types, ImpliedAnnotations.NONE, position, beans, reader);
    }

    /** Creates an advisor that also advises the methods to which a setting gives one of the annotations. */
    public AnnotationAdvisor(
            List<Class<? extends Annotation>> types,
            ImpliedAnnotations implied,
            Position position,
            ConfigurableListableBeanFactory beans,
            Function<AdvisedMethod, MethodInterceptor> reader) {
        this.types = List.copyOf(types);
        this.implied = implied;
        this.position = position;
        this.beans = beans;
        this.reader = reader;
    }

    @Override
    public Pointcut getPointcut() {
        return pointcut;
    }

    @Override
    public Advice getAdvice() {
        return dispatcher;
    }

    @Override
    public int getOrder() {
        return position.order();
    }

    /** Returns the methods of the class that this advises. */
    public List<AdvisedMethod> advisedMethods(Class<?> beanClass) {
        return methodsOf(beanClass).advised(beans);
    }

    /** Returns the annotations that this advises. */
    public List<Class<? extends Annotation>> types() {
        return types;
    }

    private AnnotatedMethods methodsOf(Class<?> beanClass) {
        return classes.computeIfAbsent(
                ClassUtils.getUserClass(beanClass), type -> new AnnotatedMethods(type, types, implied));
    }

    private @Nullable Object dispatch(MethodInvocation call) throws Throwable {
        Object target = call.getThis();
        Class<?> beanClass = target == null ? call.getMethod().getDeclaringClass() : AopUtils.getTargetClass(target);
        if (target != null
                && Proxy.isProxyClass(target.getClass())
                && methodsOf(beanClass).declarationsOf(call.getMethod()).isEmpty()) {
            // As with a repository, the object behind the inner proxy does not implement the annotated interface.
            beanClass = target.getClass();
        }
        return interceptorFor(beanClass, call.getMethod()).invoke(call);
    }

    /** Returns the method's interceptor. The first call reads its annotations, and throws if they cannot work. */
    public MethodInterceptor interceptorFor(Class<?> beanClass, Method method) {
        // Not computeIfAbsent: reading an annotation can create beans, which can call other advised methods.
        MethodClassKey key = new MethodClassKey(method, beanClass);
        MethodInterceptor interceptor = interceptors.get(key);
        if (interceptor == null) {
            interceptor = reader.apply(methodsOf(beanClass).advised(method, beans));
            interceptors.put(key, interceptor);
        }
        return interceptor;
    }
}
