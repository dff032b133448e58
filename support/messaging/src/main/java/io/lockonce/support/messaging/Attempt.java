package io.lockonce.support.messaging;

import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/**
 * One try at one message. It holds the listener's acknowledgement back until the work has committed, since a crash in
 * between would lose the message.
 */
public final class Attempt {

    private static final String ATTRIBUTE = Attempt.class.getName();

    private final Delivery delivery;
    private final int index;

    // Guarded by this.
    private boolean begun;
    private boolean acknowledged;
    private boolean finished;
    private boolean failed;
    private boolean rolledBack;
    private @Nullable Runnable rejection;

    Attempt(Delivery delivery, int index) {
        this.delivery = delivery;
        this.index = index;
    }

    /** Returns the attempt that this invocation of a listener belongs to. */
    public static @Nullable Attempt of(MethodInvocation call) {
        return (Attempt) ((ProxyMethodInvocation) call).getUserAttribute(ATTRIBUTE);
    }

    void attachTo(ProxyMethodInvocation call) {
        call.setUserAttribute(ATTRIBUTE, this);
    }

    /** Returns the consumer group that scopes keys, if there is one. */
    public @Nullable String group() {
        return delivery.group();
    }

    /** Notes that the application's code is about to get the arguments, which it may change. */
    public synchronized void markBegun() {
        begun = true;
    }

    /** Tells whether the application's code has had the arguments. */
    public synchronized boolean hasBegun() {
        return begun;
    }

    /** Acknowledges the message when the call has succeeded, or now if it has. */
    public synchronized void acknowledge() {
        if (finished && !acknowledged && rejection == null) {
            delivery.acknowledge(index);
        }
        acknowledged = true;
    }

    /**
     * Makes the call a failure, which is rolled back. The step then gives the message back to the broker.
     *
     * @throws IllegalStateException if the listener has returned
     */
    public synchronized void reject(Runnable step) {
        if (finished) {
            throw new IllegalStateException("A message can be rejected only while its listener runs.");
        }
        rejection = step;
    }

    /** Tells whether the listener has rejected the message, by a call or by returning this value. */
    public synchronized boolean isRejected(@Nullable Object result) {
        return rejection != null || delivery.asksForRedelivery(result);
    }

    /** Notes that the listener has returned, and its work has been rolled back or counts as a failure. */
    public synchronized void markFailed() {
        failed = true;
    }

    /** Notes that the listener has returned, and its own transaction has rolled back. */
    public synchronized void markRolledBack() {
        rolledBack = true;
    }

    /** An idempotent call rolls back for a duplicate too, so it reports its failures itself. */
    synchronized boolean hasFailed(boolean idempotent) {
        return failed || (rolledBack && !idempotent);
    }

    /** Carries out the listener's rejection or acknowledgement. */
    synchronized void finish() {
        finished = true;
        if (rejection != null) {
            rejection.run();
        } else if (acknowledged) {
            delivery.acknowledge(index);
        }
    }
}
