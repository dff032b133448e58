package io.lockonce.lock.spring.internal.advice;

import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.support.advice.AdvisedMethod;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;

/** A {@link DistributedLock} method, with its annotation read and checked. */
record LockedMethod(
        AdvisedMethod method,
        DistributedLock lock,
        LockTemplate locks,
        RequestReader requests,
        TimeoutHandler onTimeout) {

    /** Returns the interceptor that fits the way in which the method's work ends. */
    static MethodInterceptor interceptorFor(AdvisedMethod method) {
        DistributedLock lock = method.annotation(DistributedLock.class).orElseThrow();
        ResultKind kind = ResultKind.of(method);
        LockTemplate locks = method.beans().getBean(LockTemplate.class);
        LockedMethod locked = new LockedMethod(
                method, lock, locks, new RequestReader(method, lock, locks), TimeoutHandler.of(method, lock, kind));
        if (kind != ResultKind.VALUE) {
            RetriedJob.refuseIfRetried(method, lock);
        }
        return switch (kind) {
            case VALUE -> new LockInterceptor(locked);
            case STAGE -> new StageInterceptor(locked);
            case PUBLISHER, SUSPENDED -> ReactiveInterceptor.of(locked);
        };
    }

    /** Returns the advice for the inside of the method's transaction. A thread's commit needs none. */
    static MethodInterceptor innermostFor(AdvisedMethod method) {
        return switch (ResultKind.of(method)) {
            case VALUE, STAGE -> MethodInvocation::proceed;
            case PUBLISHER, SUSPENDED -> ReactiveInterceptor.insideTransaction();
        };
    }
}
