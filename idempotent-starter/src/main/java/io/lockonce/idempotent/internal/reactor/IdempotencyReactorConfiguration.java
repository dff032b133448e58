package io.lockonce.idempotent.internal.reactor;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.internal.advice.AsyncMethod;
import io.lockonce.idempotent.internal.advice.CoveredPaths;
import io.lockonce.idempotent.internal.advice.ReactiveSupport;
import io.lockonce.idempotent.internal.advice.ThreadContext;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.AnnotationAdvisor;
import io.lockonce.support.advice.Resubscription;
import java.util.function.Function;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import reactor.core.publisher.Mono;

/** Sets up the advice for methods that return a {@code Mono}, and for Kotlin suspending functions. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "reactor.core.publisher.Flux")
final class IdempotencyReactorConfiguration implements ReactiveSupport {

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor lockonceIdempotencyResubscriptionAdvisor(ConfigurableListableBeanFactory beans) {
        return Resubscription.advisor(Idempotent.class, CoveredPaths.annotations(beans), beans);
    }

    @Override
    public MethodInterceptor interceptorFor(AdvisedMethod method, AsyncMethod shared) {
        // Only a check. OriginProbe does the same, but at the first call, which is too late to fail start-up.
        ReactiveCallers.of(method);
        return new MonoAdvice(
                shared,
                method.beans().getBeanProvider(ThreadContext.class).stream().toList());
    }

    @Override
    public Supplier<?> callersOf(AdvisedMethod method) {
        return ReactiveCallers.of(method);
    }

    @Override
    public Object perSubscription(
            ProxyMethodInvocation call, Function<Function<Object, @Nullable Object>, MethodInterceptor> choice) {
        return Mono.deferContextual(context -> {
            try {
                Object result =
                        choice.apply(key -> context.getOrDefault(key, null)).invoke(call.invocableClone());
                return result == null ? Mono.empty() : (Mono<?>) result;
            } catch (Throwable failure) {
                return Mono.error(failure);
            }
        });
    }

    @Override
    public Object onSuccess(Object result, Runnable action) {
        return ((Mono<?>) result).doOnSuccess(value -> action.run());
    }
}
