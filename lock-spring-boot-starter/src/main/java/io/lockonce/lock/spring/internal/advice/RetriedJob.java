package io.lockonce.lock.spring.internal.advice;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.support.AdviceOrder.Position;
import io.lockonce.support.advice.AdviceChain;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.AnnotationAdvisor;
import io.lockonce.support.advice.RetryAdvice;
import io.lockonce.support.expression.Durations;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * One call of a method with {@code minHold}, across all its retries. The lock is kept from the first try to the last.
 * Otherwise a retry would find the lock still taken for the first try's {@code minHold}, and be skipped.
 */
final class RetriedJob {

    private static final Logger log = LoggerFactory.getLogger(RetriedJob.class);
    private static final ThreadLocal<@Nullable RetriedJob> CURRENT = new ThreadLocal<>();

    private final AdvisedMethod method;
    private final Map<String, LockHandle> kept = new HashMap<>();

    private RetriedJob(AdvisedMethod method) {
        this.method = method;
    }

    /** Returns the editor that moves the lock advice inside a bean's retry advice, and adds this advice outside it. */
    static Consumer<AdviceChain> editor(AnnotationAdvisor lock, ConfigurableListableBeanFactory beans) {
        AnnotationAdvisor jobs =
                new AnnotationAdvisor(List.of(DistributedLock.class), Position.RETRIED_JOB, beans, RetriedJob::around);
        return chain -> {
            if (chain.advisors().contains(lock) && !chain.advisors().contains(jobs) && !chain.isFrozen()) {
                RetryAdvice.moveInside(chain, lock);
                chain.advisors().stream()
                        .takeWhile(advisor -> !advisor.equals(lock))
                        .filter(RetryAdvice::is)
                        .findFirst()
                        .ifPresent(outermost -> chain.insertBefore(outermost, jobs));
            }
        };
    }

    /** Refuses an asynchronous job with retries. Its tries run on different threads, so none can keep the lock. */
    static void refuseIfRetried(AdvisedMethod asynchronous, DistributedLock lock) {
        if (!lock.minHold().isEmpty()
                && !Durations.parse("minHold", asynchronous.resolve(lock.minHold()))
                        .isZero()
                && RetryAdvice.isRetried(asynchronous)) {
            throw asynchronous.refuse(
                    DistributedLock.class,
                    "is asynchronous and retried, so its minHold would skip the later tries.",
                    "Move the retry annotation to a method of another bean, which this one calls.");
        }
    }

    /** Returns the thread's current job if it is a call of this method, or else null. */
    static @Nullable RetriedJob of(AdvisedMethod method) {
        RetriedJob job = CURRENT.get();
        return job != null && job.method.method().equals(method.method()) ? job : null;
    }

    /** Returns the request for the next try. The time of {@code minHold} runs from the first. */
    LockRequest nextTry(LockRequest request) {
        return kept.containsKey(request.key()) ? request.minHold(Duration.ZERO) : request;
    }

    /** Keeps the lock that the try has just got. */
    void keep(LockTemplate locks, LockRequest request) {
        if (!request.minHold().orElse(Duration.ZERO).isZero()) {
            kept.put(request.key(), locks.acquire(request.minHold(Duration.ZERO)));
        }
    }

    private static MethodInterceptor around(AdvisedMethod method) {
        if (method.annotation(DistributedLock.class).orElseThrow().minHold().isEmpty()) {
            return MethodInvocation::proceed;
        }
        return call -> {
            RetriedJob outer = CURRENT.get();
            RetriedJob job = new RetriedJob(method);
            CURRENT.set(job);
            try {
                return call.proceed();
            } finally {
                CURRENT.set(outer);
                job.kept.values().forEach(RetriedJob::release);
            }
        };
    }

    private static void release(LockHandle lock) {
        try {
            lock.close();
        } catch (LockLostException e) {
            log.debug("A job's lock was lost, which any try that it affected has reported", e);
        }
    }
}
