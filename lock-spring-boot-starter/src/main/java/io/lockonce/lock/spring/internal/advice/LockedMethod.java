package io.lockonce.lock.spring.internal.advice;

import io.lockonce.lock.LockException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.text.UserMessages;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.context.i18n.LocaleContextHolder;

/** A {@link DistributedLock} method, with its annotation read and checked. */
public final class LockedMethod {

    /** The bean that advises reactive methods. It exists only where Reactor is present. */
    public interface ReactiveSupport {
        /** Returns the interceptor for a method that returns a publisher or is a suspend function. */
        MethodInterceptor interceptorFor(LockedMethod method);
    }

    final DistributedLock lock;

    private final AdvisedMethod method;
    private final LockTemplate locks;
    private final RequestReader requests;
    private final TimeoutHandler onTimeout;
    private final UserMessages timeoutText;
    private final UserMessages otherTexts;

    private LockedMethod(AdvisedMethod method, ResultKind kind) {
        this.method = method;
        lock = method.annotation(DistributedLock.class).orElseThrow();
        locks = method.beans().getBean(LockTemplate.class);
        requests = new RequestReader(method, lock);
        onTimeout = TimeoutHandler.of(method, lock, kind);
        timeoutText = UserMessages.of(method, DistributedLock.class, lock.message());
        otherTexts = UserMessages.of(method.beans());
        if (kind != ResultKind.VALUE) {
            RetriedJob.refuseIfRetried(method, lock);
        }
        requests.prepare(locks);
    }

    /** Returns the interceptor for the method's kind of result. */
    static MethodInterceptor interceptorFor(AdvisedMethod method) {
        ResultKind kind = ResultKind.of(method);
        LockedMethod locked = new LockedMethod(method, kind);
        return switch (kind) {
            case VALUE -> new LockInterceptor(locked);
            case STAGE -> new StageInterceptor(locked);
            case PUBLISHER, SUSPENDED ->
                method.beans().getBean(ReactiveSupport.class).interceptorFor(locked);
        };
    }

    /** Returns the method. */
    public AdvisedMethod method() {
        return method;
    }

    /** Returns the template that takes the method's lock. */
    public LockTemplate locks() {
        return locks;
    }

    /** Returns the request for one call, or throws an {@link IllegalArgumentException} if it has no usable key. */
    public LockRequest request(@Nullable Object[] arguments) {
        return requests.read(arguments);
    }

    /** Throws, skips or falls back, as the annotation says, and returns the call's result. */
    public @Nullable Object handleTimeout(MethodInvocation call, LockTimeoutException timeout) throws Throwable {
        timeout.initMessages(timeoutText, LocaleContextHolder.getLocale());
        return onTimeout.handle(call, timeout);
    }

    /** Gives any other failure the application's text for end users. */
    LockException described(LockException failure) {
        failure.initMessages(otherTexts, LocaleContextHolder.getLocale());
        return failure;
    }
}
