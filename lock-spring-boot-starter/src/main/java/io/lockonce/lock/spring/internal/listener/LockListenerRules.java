package io.lockonce.lock.spring.internal.listener;

import io.lockonce.lock.LockException;
import io.lockonce.lock.LockException.Reason;
import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.messaging.FailureKind;
import io.lockonce.support.messaging.ListenerRules;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a lock and its exceptions mean for a message. */
final class LockListenerRules implements ListenerRules {

    private static final Set<Reason> TRANSIENT = EnumSet.of(
            Reason.TIMED_OUT,
            Reason.TOO_MANY_WAITERS,
            Reason.STORE_FAILED,
            Reason.INTERRUPTED,
            Reason.LOST,
            Reason.SHUTTING_DOWN);

    @Override
    public @Nullable FailureKind kindOf(Throwable thrown) {
        if (!(thrown instanceof LockException refusal)) {
            return null;
        }
        return TRANSIENT.contains(refusal.reason()) ? FailureKind.TRANSIENT : FailureKind.FAILED;
    }

    @Override
    public boolean needsSingleMessages(AdvisedMethod method) {
        return method.annotation(DistributedLock.class)
                .filter(lock -> BatchKeys.mayLockOnlyPart(method, lock))
                .isPresent();
    }
}
