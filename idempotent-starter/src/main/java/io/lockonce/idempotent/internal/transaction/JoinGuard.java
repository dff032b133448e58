package io.lockonce.idempotent.internal.transaction;

import io.lockonce.support.transaction.TransactionAdvice;
import java.util.Set;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.util.StringUtils;

/**
 * Runs before a bean's transaction advice, or after its routing advice, and checks that the method can join Lockonce's
 * transaction. Outside such a transaction it does nothing.
 *
 * @param advice null after routing advice
 */
record JoinGuard(
        TransactionPlans plans,
        Class<?> beanClass,
        @Nullable TransactionInterceptor advice) implements MethodInterceptor {

    private static final Set<Integer> JOINING = Set.of(
            TransactionDefinition.PROPAGATION_REQUIRED,
            TransactionDefinition.PROPAGATION_SUPPORTS,
            TransactionDefinition.PROPAGATION_MANDATORY,
            TransactionDefinition.PROPAGATION_NESTED);

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        ImpliedTransaction implied = ImpliedTransaction.current();
        if (implied == null) {
            DeclaredRoute route = DeclaredRoute.unjoined();
            TransactionAttribute own = route == null || advice == null
                    ? null
                    : TransactionAdvice.attributeOf(advice, call.getMethod(), beanClass);
            return route != null && own != null && JOINING.contains(own.getPropagationBehavior())
                    ? route.join(call)
                    : call.proceed();
        }
        if (!implied.standsInForNone()) {
            return call.proceed();
        }
        if (implied.isRerouted()) {
            return implied.outside(call);
        }
        TransactionAttribute asked =
                advice == null ? null : TransactionAdvice.attributeOf(advice, call.getMethod(), beanClass);
        if (advice == null || asked == null || !JOINING.contains(asked.getPropagationBehavior())) {
            return call.proceed();
        }
        // Looking a manager up is slow, and matters only for a request that may have to be refused.
        boolean otherManager = (asked.getIsolationLevel() != TransactionDefinition.ISOLATION_DEFAULT
                        || StringUtils.hasText(asked.getQualifier()))
                && !implied.isOf(plans.manager(asked, advice, beanClass));
        return otherManager ? call.proceed() : implied.join(call, asked);
    }
}
