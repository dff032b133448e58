package io.lockonce.idempotent.internal.transaction;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.util.ClassUtils;

/**
 * Wraps Spring's {@code @Async} advice, and delays a void method until the {@link ImpliedTransaction} has ended.
 * Without Lockonce, the caller's writes would have been committed before the method ran.
 *
 * <p>The task is submitted at once and waits on its own thread, so it keeps the caller's context and its place in the
 * executor's queue. It stops waiting if the caller seems to be waiting for it.
 */
record CommitAwareAsync(MethodInterceptor original) implements MethodInterceptor {

    private static final Logger log = LoggerFactory.getLogger(CommitAwareAsync.class);
    private static final long TURN_MILLIS = 20;

    /** If another task has not started after this many turns, the executor has no free thread. */
    private static final int BLOCKED_TURNS = 10;

    /** In case the caller waits for the method by some means that cannot be seen here. */
    private static final Duration LONGEST_DELAY = Duration.ofSeconds(30);

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        ImpliedTransaction implied = ImpliedTransaction.current();
        CountDownLatch ended = new CountDownLatch(1);
        if (implied == null || !implied.standsInForNone() || !implied.runAtEnd(ended::countDown)) {
            return original.invoke(call);
        }
        AtomicInteger needs = implied.executorNeeds;
        needs.incrementAndGet();
        if (call.getMethod().getReturnType() != void.class) {
            return original.invoke(new Preceded(call, needs::decrementAndGet));
        }
        Thread caller = Thread.currentThread();
        try {
            return original.invoke(new Preceded(call, () -> await(ended, call, caller, needs)));
        } finally {
            needs.decrementAndGet();
        }
    }

    private static void await(CountDownLatch ended, MethodInvocation call, Thread caller, AtomicInteger needs)
            throws InterruptedException {
        long deadline = System.nanoTime() + LONGEST_DELAY.toNanos();
        int blockedTurns = 0;
        // An executor that is full can run a task on the thread that submits it.
        while (!Thread.currentThread().equals(caller) && !ended.await(TURN_MILLIS, TimeUnit.MILLISECONDS)) {
            if (Stream.of(call.getArguments()).anyMatch(argument -> waitsFor(caller, argument))) {
                return;
            }
            blockedTurns = needs.get() > 0 ? blockedTurns + 1 : 0;
            if (blockedTurns >= BLOCKED_TURNS || System.nanoTime() - deadline > 0) {
                log.warn(
                        "{} runs before its idempotent caller has committed, since that may be waiting for it"
                                + " or its thread",
                        ClassUtils.getQualifiedMethodName(call.getMethod()));
                return;
            }
        }
    }

    /** Tells whether the thread is parked by the kind of object that the argument is, such as a latch. */
    private static boolean waitsFor(Thread thread, @Nullable Object argument) {
        Object blocker = LockSupport.getBlocker(thread);
        if (blocker == null || argument == null) {
            return false;
        }
        return blocker instanceof Condition
                ? argument instanceof BlockingQueue || argument instanceof CyclicBarrier
                : blocker.getClass().getNestHost().isInstance(argument);
    }

    private interface Step {
        void run() throws InterruptedException;
    }

    /** A call with a step before it, on the executor's thread. */
    private record Preceded(MethodInvocation call, Step first) implements MethodInvocation {

        @Override
        public @Nullable Object proceed() throws Throwable {
            first.run();
            return call.proceed();
        }

        @Override
        public Method getMethod() {
            return call.getMethod();
        }

        @Override
        public @Nullable Object[] getArguments() {
            return call.getArguments();
        }

        @Override
        public @Nullable Object getThis() {
            return call.getThis();
        }

        @Override
        public AccessibleObject getStaticPart() {
            return call.getStaticPart();
        }
    }
}
