package io.lockonce.idempotent.internal.transaction;

import io.lockonce.support.SetupException;
import io.lockonce.support.advice.AdviceChain;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.AnnotationAdvisor;
import io.lockonce.support.advice.CacheAdviceCopy;
import io.lockonce.support.advice.RetryAdvice;
import io.lockonce.support.advice.Supertypes;
import io.lockonce.support.transaction.TransactionAdvice;
import java.util.List;
import java.util.Objects;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.MethodMatcher;
import org.springframework.aop.Pointcut;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.AsyncExecutionInterceptor;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.aop.support.ComposablePointcut;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.MethodMatchers;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.core.Ordered;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.interceptor.DelegatingTransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionInterceptor;

/** Adapts the application's proxies to the transactions that Lockonce begins. Other calls are not affected. */
public record TransactionAdviceEditor(TransactionPlans plans, BeanFactory beans) {

    private static final String AS_DECLARED = TransactionAdviceEditor.class.getName();

    private static final String ROUTING = "com.baomidou.dynamic.datasource.aop.DynamicDataSourceAnnotationInterceptor";

    /** Spring Security's checks up to this order come before the method, and the rest judge its result. */
    private static final int LAST_PRE_AUTHORIZATION = 400;

    /**
     * Has the transaction advice of a bean's idempotent methods join the transaction that Lockonce begins for them.
     *
     * @throws SetupException if that would take other advice out of the transaction
     */
    public void placeInside(AdviceChain chain, AnnotationAdvisor idempotency) {
        plans.noteProxy(chain);
        List<Advisor> advisors = chain.advisors();
        int own = advisors.indexOf(idempotency);
        for (int i = advisors.size() - 1; i >= 0; i--) {
            Advisor advisor = advisors.get(i);
            if (!(advisor.getAdvice() instanceof TransactionInterceptor advice)) {
                continue;
            }
            boolean needed = false;
            for (AdvisedMethod method : idempotency.advisedMethods(chain.beanClass())) {
                TransactionAttribute declared = AdviceChain.applies(advisor, method.method(), method.beanClass())
                        ? TransactionAdvice.attributeOf(advice, method.method(), method.beanClass())
                        : null;
                if (declared != null && i < own) {
                    requireNothingBetween(advisors.subList(i + 1, own), method);
                }
                needed |= declared != null && (i < own || wantsNew(declared));
            }
            if (needed) {
                MethodMatcher idempotent = idempotency.getPointcut().getMethodMatcher();
                chain.insertAfter(i < own ? idempotency : advisor, only(idempotent, advisor, joining(advice)));
                chain.replace(advisor, only(MethodMatchers.negate(idempotent), advisor, advice));
            }
        }
    }

    /** Notes that Lockonce begins no transaction for this call, so that its own is begun as it is declared. */
    public static void leaveAsDeclared(ProxyMethodInvocation call) {
        call.setUserAttribute(AS_DECLARED, true);
    }

    /** Adds what any bean needs in case an idempotent method calls it. */
    public void guard(AdviceChain chain) {
        for (Advisor advisor : chain.advisors()) {
            Advice advice = advisor.getAdvice();
            Pointcut pointcut = AdviceChain.pointcutOf(advisor);
            if (advice instanceof TransactionInterceptor transactions) {
                chain.insertBefore(
                        advisor,
                        new DefaultPointcutAdvisor(pointcut, new JoinGuard(plans, chain.beanClass(), transactions)));
            } else if (Supertypes.of(advice.getClass()).contains(ROUTING)) {
                chain.insertAfter(
                        advisor, new DefaultPointcutAdvisor(pointcut, new JoinGuard(plans, chain.beanClass(), null)));
            } else if (advice instanceof AsyncExecutionInterceptor async) {
                chain.replace(advisor, new DefaultPointcutAdvisor(pointcut, new CommitAwareAsync(async)));
            } else if (advice instanceof CacheInterceptor caching && CacheAdviceCopy.canCopy(caching)) {
                chain.replace(advisor, new DefaultPointcutAdvisor(pointcut, new CommitAwareCaching(caching, beans)));
            }
        }
    }

    private static void requireNothingBetween(List<Advisor> between, AdvisedMethod method) {
        for (Advisor advisor : between) {
            Class<?> type = AdviceChain.typeOf(advisor);
            boolean security = type.getName().startsWith("org.springframework.security.");
            boolean preAuthorization =
                    security && advisor instanceof Ordered ordered && ordered.getOrder() <= LAST_PRE_AUTHORIZATION;
            boolean needsNoTransaction = preAuthorization
                    || advisor instanceof AnnotationAdvisor
                    || RetryAdvice.is(advisor)
                    || advisor.getAdvice() instanceof TransactionInterceptor
                    || advisor.getAdvice() instanceof ExposeInvocationInterceptor;
            if (!needsNoTransaction && AdviceChain.applies(advisor, method.method(), method.beanClass())) {
                throw new SetupException(
                        TransactionPlans.name(method) + " is idempotent, but its transaction advice is ordered outside"
                                + " Lockonce's, around " + (security ? "@PostAuthorize or @PostFilter" : type.getName())
                                + ". A call could be reported as done before"
                                + " it has committed.",
                        "Move the idempotency annotation to a method of another bean, which calls this one.");
            }
        }
    }

    private static boolean wantsNew(TransactionAttribute declared) {
        return declared.getPropagationBehavior() == TransactionDefinition.PROPAGATION_REQUIRES_NEW;
    }

    private static Advisor only(MethodMatcher methods, Advisor advisor, Advice advice) {
        return new DefaultPointcutAdvisor(
                new ComposablePointcut(AdviceChain.pointcutOf(advisor)).intersection(methods), advice);
    }

    /** Returns advice that treats REQUIRES_NEW as REQUIRED, since Lockonce has already begun the new transaction. */
    private TransactionInterceptor joining(TransactionInterceptor advice) {
        @SuppressWarnings("serial") // As with Spring's own, which holds a bean factory too.
        TransactionInterceptor joining = new TransactionInterceptor() {
            @Override
            public @Nullable Object invoke(MethodInvocation call) throws Throwable {
                return call instanceof ProxyMethodInvocation proxied && proxied.getUserAttribute(AS_DECLARED) != null
                        ? advice.invoke(call)
                        : super.invoke(call);
            }
        };
        joining.setBeanFactory(beans);
        joining.setTransactionManager(advice.getTransactionManager());
        joining.setTransactionAttributeSource((method, type) -> {
            TransactionAttribute declared = TransactionAdvice.attributeOf(advice, method, Objects.requireNonNull(type));
            return declared == null || !wantsNew(declared) ? declared : new Joining(declared);
        });
        return joining;
    }

    private static final class Joining extends DelegatingTransactionAttribute {

        private static final long serialVersionUID = 1;

        Joining(TransactionAttribute declared) {
            super(declared);
        }

        @Override
        public int getPropagationBehavior() {
            return PROPAGATION_REQUIRED;
        }
    }
}
