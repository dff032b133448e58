package io.lockonce.lock.spring.internal.advice;

import io.lockonce.lock.LockRequest;
import io.lockonce.support.AdviceOrder;
import io.lockonce.support.advice.AdviceChain;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.AnnotationAdvisor;
import io.lockonce.support.transaction.TrackedTransaction;
import io.lockonce.support.transaction.TransactionAdvice;
import io.lockonce.support.transaction.TransactionTracker;
import java.lang.annotation.Annotation;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionInterceptor;

/**
 * A call of a locked method that suspends all of its caller's transactions, as {@code REQUIRES_NEW} does. The method
 * cannot read from their snapshots, so they are no reason to refuse its lock.
 *
 * <p>The lock is requested as with {@code lockingReads}. The caller's transaction keeps it after the call, and a
 * re-entry from there must still be checked.
 */
public final class SuspendingCall {

    private static final String DYNAMIC_ADVICE =
            "com.baomidou.dynamic.datasource.aop.DynamicLocalTransactionInterceptor";

    private static final ThreadLocal<@Nullable SuspendingCall> CURRENT = new ThreadLocal<>();

    private final @Nullable SuspendingCall outer = CURRENT.get();
    private final LockRequest request;
    private final List<TrackedTransaction> suspended;
    private final LockedCall call;

    private SuspendingCall(LockRequest request, List<TrackedTransaction> suspended, LockedCall call) {
        this.request = request;
        this.suspended = suspended;
        this.call = call;
    }

    /** Returns null for any other kind of call. Otherwise the caller must {@link #end} it. */
    static @Nullable SuspendingCall begin(
            AdvisedMethod method, MethodInvocation invocation, LockRequest request, LockedCall call) {
        List<TrackedTransaction> callers = request.lockingReads() ? List.of() : TransactionTracker.active();
        if (callers.isEmpty()) {
            return null;
        }
        List<Advisor> inside = insideLock(invocation, method);
        if (!callers.stream().allMatch(each -> inside.stream().anyMatch(advisor -> suspends(advisor, method, each)))) {
            return null;
        }
        SuspendingCall begun = new SuspendingCall(request, callers, call);
        CURRENT.set(begun);
        return begun;
    }

    void end() {
        CURRENT.set(outer);
    }

    /** Tells whether the lock that this thread is acquiring is such a call's own. */
    public static boolean isAcquiring() {
        SuspendingCall current = CURRENT.get();
        return current != null && !current.call.isRunning();
    }

    /** Tells whether the request re-enters such a call's lock, in transactions that began after it was granted. */
    public static boolean covers(LockRequest nested) {
        for (SuspendingCall each = CURRENT.get(); each != null; each = each.outer) {
            if (each.call.isRunning()
                    && each.holds(nested)
                    && Collections.disjoint(each.suspended, TransactionTracker.active())) {
                return true;
            }
        }
        return false;
    }

    private boolean holds(LockRequest nested) {
        // Which segment "any segment" has given is not known here.
        return request.keys().containsAll(nested.keys())
                && request.backend().equals(nested.backend())
                && request.segments().equals(nested.segments())
                && request.segment().equals(nested.segment())
                && (request.segments().isEmpty() || request.segment().isPresent());
    }

    /** Returns the method's advice that runs once the lock is held. */
    private static List<Advisor> insideLock(MethodInvocation invocation, AdvisedMethod method) {
        List<Advisor> inside = new ArrayList<>();
        if (invocation instanceof ProxyMethodInvocation proxied && proxied.getProxy() instanceof Advised proxy) {
            for (Advisor advisor : proxy.getAdvisors()) {
                if (advisor instanceof AnnotationAdvisor own && own.getOrder() == AdviceOrder.LOCK) {
                    inside.clear();
                } else if (advisor.getAdvice() instanceof TransactionInterceptor || isDynamic(advisor)) {
                    inside.add(advisor);
                }
            }
        }
        inside.removeIf(advisor -> !AdviceChain.applies(advisor, method.method(), method.beanClass()));
        return inside;
    }

    private static boolean suspends(Advisor advisor, AdvisedMethod method, TrackedTransaction transaction) {
        if (!(advisor.getAdvice() instanceof TransactionInterceptor advice)) {
            MergedAnnotation<Annotation> declared = method.methodAnnotations().get(TransactionTracker.DYNAMIC_NAME);
            return transaction.equals(TransactionTracker.dynamic())
                    && declared.isDirectlyPresent()
                    && declared.getAggregateIndex() == 0
                    && declared.getValue("propagation")
                            .map(Object::toString)
                            .filter(List.of("REQUIRES_NEW", "NOT_SUPPORTED")::contains)
                            .isPresent();
        }
        TransactionAttribute attribute = TransactionAdvice.attributeOf(advice, method.method(), method.beanClass());
        return attribute != null
                && (attribute.getPropagationBehavior() == TransactionDefinition.PROPAGATION_REQUIRES_NEW
                        || attribute.getPropagationBehavior() == TransactionDefinition.PROPAGATION_NOT_SUPPORTED)
                && Objects.equals(
                        transaction.manager(),
                        TransactionAdvice.managerOf(advice, attribute, method.beanClass(), method.beans()));
    }

    private static boolean isDynamic(Advisor advisor) {
        return AdviceChain.typeOf(advisor).getName().equals(DYNAMIC_ADVICE);
    }
}
