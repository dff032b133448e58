package io.lockonce.support.messaging;

import io.lockonce.support.transaction.TransactionTracker;
import org.jspecify.annotations.Nullable;

/**
 * One call of a listener, with one message or a batch. It carries out on one broker what {@code ListenerInterceptor}
 * decides. An index is a message's position in a batch that is split, and otherwise 0.
 */
public interface Delivery {

    /** Returns the consumer group that scopes keys, if the broker has one. */
    default @Nullable String group() {
        return null;
    }

    /** Tells whether the method's lists have one element for each message. */
    default boolean isBatch() {
        return false;
    }

    /**
     * Tells whether a container is calling. Any other caller, such as a test, gets the method's outcome as it is. This
     * is asked only after a failure, so it may be slow.
     */
    boolean isFromContainer();

    /** Replaces the arguments through which the method acknowledges or rejects with ones that tell the attempt. */
    default void intercept(@Nullable Object[] arguments, int index, Attempt attempt) {}

    /** Acknowledges a message, if the listener does that by hand. Its work has committed. */
    default void acknowledge(int index) {}

    /** Called in place of the method for a batch that a filter has emptied. */
    default void skipEmptyBatch() {}

    /** Tells whether the broker takes this return value as a request to deliver the message again. */
    default boolean asksForRedelivery(@Nullable Object result) {
        return false;
    }

    /**
     * Tells whether the message is tried again on this thread, after a pause, without the container hearing of it. That
     * suits a transient failure, and any other that the application's error handling would drop.
     */
    default boolean retriesInPlace(FailureKind kind) {
        return kind == FailureKind.TRANSIENT;
    }

    /**
     * Has an early event come again later, although the container goes on. Returns false if that cannot be done here.
     *
     * @param mayBeChanged whether the application's code has had the arguments
     */
    default boolean postpone(int index, boolean mayBeChanged) {
        return false;
    }

    /**
     * Makes the call's arguments what was sent again, after a failed try that may have changed them. If that cannot be
     * done here, this returns false, and {@link #fail} must have the message converted or delivered anew.
     */
    default boolean restoreArguments(int index) {
        return false;
    }

    /**
     * Tells whether a failed attempt may have spoilt a transaction of the container's. Only the container can begin
     * another, so the message is then not retried in place.
     */
    default boolean hasSpoiltTransaction() {
        return TransactionTracker.inTransaction();
    }

    /** Tells whether the container is stopping, which ends the retries in place. */
    default boolean isStopping() {
        return false;
    }

    /**
     * Ends the call for a message that has not taken effect, by throwing or by returning the method's result. The
     * messages before it are done, and those after it have not been tried. None of the rest may be lost.
     */
    default @Nullable Object fail(int index, FailureKind kind, Throwable failure) throws Throwable {
        throw failure;
    }

    /** Tells whether the rest of a batch is tried after a message that was rejected, or that {@link #fail} let pass. */
    default boolean continuesBatch() {
        return false;
    }

    /** Returns the result of a batch whose first {@code done} messages have taken effect, given that of the next. */
    default @Nullable Object failBatch(int done, @Nullable Object result) {
        return result;
    }
}
