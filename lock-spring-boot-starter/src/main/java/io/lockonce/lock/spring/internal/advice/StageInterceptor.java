package io.lockonce.lock.spring.internal.advice;

import io.lockonce.lock.LockTimeoutException;
import io.lockonce.lock.spring.DistributedLock;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link DistributedLock} method whose work ends when its stage completes. It waits on the caller's thread,
 * because the method may need that thread's transaction or security context.
 */
record StageInterceptor(LockedMethod locked) implements MethodInterceptor {

    @Override
    @SuppressWarnings("unchecked") // Whatever the stage holds is passed on as it is.
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        AtomicBoolean started = new AtomicBoolean();
        CompletableFuture<Object> result = locked.locks()
                .executeUntilComplete(locked.request(invocation.getArguments()), lock -> {
                    started.set(true);
                    return (CompletionStage<Object>)
                            Objects.requireNonNull(invocation.proceed(), "The method returned null, not a stage.");
                });
        if (!started.get()
                && result.handle((value, failure) -> failure).getNow(null) instanceof LockTimeoutException timeout) {
            return locked.handleTimeout(invocation, timeout);
        }
        return result;
    }
}
