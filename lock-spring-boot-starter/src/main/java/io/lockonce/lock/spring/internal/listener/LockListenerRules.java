package io.lockonce.lock.spring.internal.listener;

import io.lockonce.lock.LockException;
import io.lockonce.lock.LockException.Reason;
import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.messaging.FailureKind;
import io.lockonce.support.messaging.ListenerRules;
import java.util.EnumSet;
import java.util.Set;
import java.util.regex.Pattern;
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

    /** As in {@code #events[0].account}, which would lock for the first message of a batch alone. */
    private static final Pattern PICKS_FIRST =
            Pattern.compile("\\[\\s*0\\s*]|\\.get\\(\\s*0\\s*\\)|\\.(getFirst\\(\\)|first\\b)");

    @Override
    public @Nullable FailureKind kindOf(Throwable thrown) {
        return thrown instanceof LockException refusal && TRANSIENT.contains(refusal.reason())
                ? FailureKind.TRANSIENT
                : null;
    }

    @Override
    public boolean needsSingleMessages(AdvisedMethod method) {
        return method.annotation(DistributedLock.class)
                .filter(lock -> PICKS_FIRST.matcher(lock.key()).find()
                        || PICKS_FIRST.matcher(lock.segmentBy()).find())
                .isPresent();
    }
}
