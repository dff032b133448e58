package io.lockonce.support.messaging;

import io.lockonce.support.AdviceOrder.Position;
import io.lockonce.support.SetupException;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.AnnotationAdvisor;
import io.lockonce.support.check.SetupCheck;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AbstractAdvisingBeanPostProcessor;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.aop.support.RootClassFilter;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/**
 * Lets an adapter prepare listener containers before they are initialised. A container is either a bean, or is made for
 * an endpoint registry. The registry is proxied, since it can create and start a container at any time.
 */
@SuppressWarnings("serial") // Only its superclass is meant to be serialised.
public abstract class ContainerPostProcessor extends AbstractAdvisingBeanPostProcessor {

    private final ConfigurableListableBeanFactory beans;

    /** Takes the type of the registry whose {@code registerListenerContainer(endpoint, factory, ...)} is advised. */
    @SuppressWarnings("this-escape") // The advice runs only once this is complete.
    protected ContainerPostProcessor(Class<?> registry, ConfigurableListableBeanFactory beans) {
        this.beans = beans;
        MethodInterceptor advice = call -> {
            @Nullable Object[] arguments = call.getArguments();
            if (arguments[1] != null) {
                boolean startsNow = arguments.length > 2 && Boolean.TRUE.equals(arguments[2]);
                arguments[1] = preparing(arguments[1], call.getMethod().getParameterTypes()[1], startsNow);
            }
            return call.proceed();
        };
        NameMatchMethodPointcutAdvisor registrations = new NameMatchMethodPointcutAdvisor(advice);
        registrations.setClassFilter(new RootClassFilter(registry));
        registrations.setMappedName("registerListenerContainer");
        advisor = registrations;
        setProxyTargetClass(true);
    }

    @Override
    public final Object postProcessBeforeInitialization(Object bean, String name) {
        prepareOrFail(bean, null);
        return bean;
    }

    protected final ConfigurableListableBeanFactory beans() {
        return beans;
    }

    /** Prepares the object if it is a container with an annotated listener. A bean has no endpoint. */
    protected abstract void prepare(Object candidate, @Nullable Object endpoint);

    /** For a container that could start before the start-up check has reported. */
    private void prepareOrFail(Object candidate, @Nullable Object endpoint) {
        try {
            prepare(candidate, endpoint);
        } catch (SetupException e) {
            throw SetupCheck.withOtherProblems(beans, e);
        }
    }

    /** Returns a proxy, since the factories' signatures differ between the supported versions. */
    private Object preparing(Object factory, Class<?> type, boolean startsNow) {
        MethodInterceptor advice = call -> {
            Object result = call.proceed();
            @Nullable Object[] arguments = call.getArguments();
            if (result != null && call.getMethod().getName().equals("createListenerContainer")) {
                Object endpoint = arguments.length == 0 ? null : arguments[0];
                if (startsNow) {
                    prepareOrFail(result, endpoint);
                } else {
                    SetupCheck.attempt(beans, () -> prepare(result, endpoint));
                }
            }
            return result;
        };
        ProxyFactory proxy = new ProxyFactory(type, advice);
        proxy.setTarget(factory);
        return proxy.getProxy(type.getClassLoader());
    }

    /**
     * Returns the adapters for the annotated methods that a container calls.
     *
     * @param called the one method that it calls, if that is known
     * @param otherwise tells the methods that it calls if not
     */
    protected final <L extends Listener> List<L> listenersOf(
            @Nullable Object bean, @Nullable Method called, Predicate<Method> otherwise, Class<L> type) {
        if (bean == null || !AopUtils.isAopProxy(bean)) {
            return List.of();
        }
        Class<?> beanClass = ClassUtils.getUserClass(AopProxyUtils.ultimateTargetClass(bean));
        Predicate<Method> calls =
                called == null ? otherwise : AopUtils.getMostSpecificMethod(called, beanClass)::equals;
        List<L> found = new ArrayList<>();
        for (AnnotationAdvisor each : beans.getBeanProvider(AnnotationAdvisor.class)) {
            if (each.getOrder() != Position.LISTENER.order()) {
                continue;
            }
            for (AdvisedMethod method : each.advisedMethods(beanClass)) {
                if (calls.test(method.method())
                        && each.interceptorFor(beanClass, method.method()) instanceof ListenerInterceptor advice
                        && type.isInstance(advice.listener())) {
                    found.add(type.cast(advice.listener()));
                }
            }
        }
        return found;
    }
}
