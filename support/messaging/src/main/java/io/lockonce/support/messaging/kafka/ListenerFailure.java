package io.lockonce.support.messaging.kafka;

import io.lockonce.support.messaging.FailureKind;
import io.lockonce.support.messaging.Listeners;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * What {@link HoldingErrorHandler} is told of an annotated listener's failure. It travels beside the exception, on the
 * consumer's thread, so that the application's error handling sees the exception that it expects.
 *
 * @param unfinished the failed record of a batch and those not yet tried, if the others are done; otherwise empty
 */
record ListenerFailure(Throwable thrown, FailureKind kind, List<? extends ConsumerRecord<?, ?>> unfinished) {

    private static final ThreadLocal<ListenerFailure> LAST = new ThreadLocal<>();

    void report() {
        LAST.set(this);
    }

    /** Returns the kind of the failure that is on its way to the error handler, or null. */
    static @Nullable FailureKind pendingKind() {
        ListenerFailure last = LAST.get();
        return last == null ? null : last.kind;
    }

    /** Returns the failure that has caused this exception, or null if no annotated listener has. */
    static @Nullable ListenerFailure take(Exception caught) {
        ListenerFailure last = LAST.get();
        LAST.remove();
        return last != null && Listeners.causes(caught).anyMatch(last.thrown::equals) ? last : null;
    }
}
