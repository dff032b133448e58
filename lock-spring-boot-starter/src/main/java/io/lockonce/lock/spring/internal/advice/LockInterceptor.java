package io.lockonce.lock.spring.internal.advice;

import io.lockonce.lock.LockException;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.AsyncTypes;
import io.lockonce.support.messaging.Attempt;
import io.lockonce.support.transaction.TransactionTracker;
import java.util.Objects;
import java.util.Optional;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.util.ClassUtils;

/** Runs a {@link DistributedLock} method whose work ends when it returns. */
final class LockInterceptor implements MethodInterceptor {

    private final LockedMethod locked;
    private final String transactionName;

    LockInterceptor(LockedMethod locked) {
        this.locked = locked;
        AdvisedMethod method = locked.method();
        transactionName = method.isAnnotated(TransactionTracker.DYNAMIC_NAME)
                ? TransactionTracker.DYNAMIC_NAME
                : ClassUtils.getQualifiedMethodName(method.method(), method.beanClass());
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        RetriedJob job = RetriedJob.of(locked.method());
        LockRequest read = locked.request(invocation.getArguments());
        LockRequest asked = job == null ? read : job.nextTry(read);
        LockedCall call = new LockedCall(transactionName);
        SuspendingCall suspending = SuspendingCall.begin(locked.method(), invocation, asked, call);
        LockRequest request = suspending == null ? asked : asked.lockingReads(true);
        boolean anySegment = locked.lock.anySegment();
        try {
            if (anySegment) {
                locked.locks().executeOnAnySegment(request, lock -> {
                    call.run(((ProxyMethodInvocation) invocation).invocableClone());
                    return (Optional<?>)
                            Objects.requireNonNull(call.result(), "The method returned null, not an Optional.");
                });
            } else {
                locked.locks().execute(request, lock -> {
                    if (job != null) {
                        job.keep(locked.locks(), request);
                    }
                    return call.run(invocation);
                });
            }
        } catch (LockTimeoutException timeout) {
            // A timeout from inside the method belongs to another lock. The work has begun, so it must not be skipped.
            if (call.hasThrown()) {
                throw locked.described(timeout);
            }
            return locked.handleTimeout(invocation, timeout);
        } catch (LockLostException loss) {
            // Reporting committed work as failed would invite the caller to repeat it.
            if (!call.hasCommittedAndReturned()
                    || (anySegment && Optional.empty().equals(call.result()))) {
                throw locked.described(loss);
            }
        } catch (LockException failure) {
            throw locked.described(failure);
        } finally {
            if (suspending != null) {
                suspending.end();
            }
        }
        if (AsyncTypes.isAsyncValue(call.result())) {
            throw new IllegalStateException(
                    locked.method().describe(DistributedLock.class) + " returned a future or publisher,"
                            + " whose work the lock does not cover. Declare it as the method's return type.");
        }
        Attempt message = call.hasRolledBack() ? Attempt.of(invocation) : null;
        if (message != null) {
            message.markRolledBack();
        }
        return call.result();
    }
}
