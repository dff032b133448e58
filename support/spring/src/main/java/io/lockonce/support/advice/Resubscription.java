package io.lockonce.support.advice;

import io.lockonce.support.AdviceOrder.Position;
import java.lang.annotation.Annotation;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import reactor.core.publisher.Flux;

/**
 * Gives each subscription to a method's publisher its own invocation, if other advice defers the rest of the call.
 * Reactive method security does that, and reuses one invocation. A retry would then continue from where the last
 * subscription stopped in the advice chain, and skip the lock and idempotency.
 */
public final class Resubscription implements MethodInterceptor {

    private static final String REACHED = Resubscription.class.getName();

    private Resubscription() {}

    /** Returns the advisor, which needs Reactor. The annotation's own advice must call {@link #reached}. */
    public static AnnotationAdvisor advisor(Class<? extends Annotation> type, ConfigurableListableBeanFactory beans) {
        return advisor(type, ImpliedAnnotations.NONE, beans);
    }

    /** As the other {@code advisor}, where a setting can give a method the annotation. */
    public static AnnotationAdvisor advisor(
            Class<? extends Annotation> type, ImpliedAnnotations implied, ConfigurableListableBeanFactory beans) {
        return new AnnotationAdvisor(
                List.of(type),
                implied,
                Position.RESUBSCRIPTION,
                beans,
                method -> AsyncTypes.isAsync(method) ? new Resubscription() : MethodInvocation::proceed);
    }

    /** Notes that the call has reached Lockonce's advice. If that happens at once, no outer advice has deferred it. */
    public static void reached(MethodInvocation call) {
        ((ProxyMethodInvocation) call).setUserAttribute(REACHED, true);
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        ProxyMethodInvocation original = (ProxyMethodInvocation) invocation;
        Object first = original.invocableClone().proceed();
        return first == null || original.getUserAttribute(REACHED) != null
                ? first
                : Publishers.perSubscription(first, original);
    }

    /** Loaded only where Reactor is present. */
    private static final class Publishers {

        static Object perSubscription(Object first, ProxyMethodInvocation original) {
            ReactiveAdapter adapter =
                    ReactiveAdapterRegistry.getSharedInstance().getAdapter(first.getClass());
            if (adapter == null || !adapter.getDescriptor().isDeferred()) {
                return first;
            }
            AtomicBoolean used = new AtomicBoolean();
            return adapter.fromPublisher(Flux.defer(() -> {
                try {
                    return adapter.toPublisher(
                            used.getAndSet(true)
                                    ? ExposeInvocationInterceptor.INSTANCE.invoke(original.invocableClone())
                                    : first);
                } catch (Throwable failure) {
                    return Flux.error(failure);
                }
            }));
        }
    }
}
