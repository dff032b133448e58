package io.lockonce.lock.spring.internal.advice;

import io.lockonce.support.messaging.Attempt;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** The progress of one call of a locked method. */
public final class LockedCall {

    private static final ThreadLocal<@Nullable LockedCall> CURRENT = new ThreadLocal<>();

    private final String transactionName;
    private boolean started;
    private boolean running;
    private boolean committed;
    private boolean rolledBack;
    private boolean returned;
    private @Nullable Object result;

    /** {@code transactionName} is the name that Spring gives to this method's own transaction. */
    LockedCall(String transactionName) {
        this.transactionName = transactionName;
    }

    /** Reports a commit on this thread, which passed the check of its locks. */
    public static void committed(String transactionName) {
        LockedCall call = CURRENT.get();
        if (call != null) {
            call.committed = call.transactionName.equals(transactionName);
        }
    }

    /** Reports a rollback on this thread. */
    public static void rolledBack(String transactionName) {
        LockedCall call = CURRENT.get();
        if (call != null) {
            call.rolledBack = call.transactionName.equals(transactionName);
        }
    }

    /** Runs the method. With {@code anySegment}, this is called once for each segment that is tried. */
    boolean run(MethodInvocation invocation) throws Throwable {
        started = true;
        committed = false;
        rolledBack = false;
        returned = false;
        markBegun(invocation);
        LockedCall outer = CURRENT.get();
        CURRENT.set(this);
        running = true;
        try {
            result = invocation.proceed();
            returned = true;
            return true;
        } finally {
            running = false;
            CURRENT.set(outer);
        }
    }

    /** Tells a listener's advice that the application's code gets the message. */
    static void markBegun(MethodInvocation invocation) {
        Attempt message = Attempt.of(invocation);
        if (message != null) {
            message.markBegun();
        }
    }

    boolean isRunning() {
        return running;
    }

    boolean hasThrown() {
        return started && !returned;
    }

    /** Tells whether the method has returned, and the last commit during the call was of its own transaction. */
    boolean hasCommittedAndReturned() {
        return committed && returned;
    }

    /** Tells whether the method's own transaction has rolled back, and no later try of it has committed. */
    boolean hasRolledBack() {
        return rolledBack && !committed;
    }

    @Nullable
    Object result() {
        return result;
    }
}
