package io.lockonce.idempotent.internal.caller;

import io.lockonce.support.advice.AdviceChain;
import java.util.List;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.AsyncExecutionInterceptor;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.function.SingletonSupplier;

/**
 * Carries a request's credentials to the thread of an {@code @Async} method. Without them, calls started by different
 * users would all have no user, and could get each other's results.
 */
public final class AsyncCredentials {

    private static final String CAPTURED = AsyncCredentials.class.getName();
    private static final ThreadLocal<@Nullable Credentials> INHERITED = new ThreadLocal<>();

    private final Supplier<List<Credentials.Source>> sources;

    /** Creates it, for the web stacks that the application has. */
    public AsyncCredentials(BeanFactory beans) {
        sources = SingletonSupplier.of(
                () -> beans.getBeanProvider(Credentials.Source.class).stream().toList());
    }

    /** Returns the credentials of the request that started this thread's {@code @Async} call, if there is one. */
    static @Nullable Credentials inherited() {
        return INHERITED.get();
    }

    /** Puts advice on either side of the bean's {@code @Async} advice. */
    public void addTo(AdviceChain chain) {
        for (Advisor advisor : chain.advisors()) {
            if (advisor.getAdvice() instanceof AsyncExecutionInterceptor) {
                Pointcut pointcut = AdviceChain.pointcutOf(advisor);
                chain.insertBefore(advisor, new DefaultPointcutAdvisor(pointcut, (MethodInterceptor) this::capture));
                chain.insertAfter(
                        advisor, new DefaultPointcutAdvisor(pointcut, (MethodInterceptor) AsyncCredentials::restore));
            }
        }
    }

    private @Nullable Object capture(MethodInvocation call) throws Throwable {
        ((ProxyMethodInvocation) call).setUserAttribute(CAPTURED, current());
        return call.proceed();
    }

    private @Nullable Credentials current() {
        try {
            Credentials own = Credentials.find(sources.get(), key -> null);
            return own != null ? own : INHERITED.get();
        } catch (RuntimeException requestHasEnded) {
            // An application can hand a request on to threads that outlive it. Its call must not fail for that.
            return INHERITED.get();
        }
    }

    private static @Nullable Object restore(MethodInvocation call) throws Throwable {
        Credentials outer = INHERITED.get();
        INHERITED.set((Credentials) ((ProxyMethodInvocation) call).getUserAttribute(CAPTURED));
        try {
            return call.proceed();
        } finally {
            INHERITED.set(outer);
        }
    }
}
