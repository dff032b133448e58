package io.lockonce.lock.spring.internal.advice;

import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** One call of a locked method, and how far it has got. */
public final class LockedCall {

    private static final ThreadLocal<@Nullable LockedCall> CURRENT = new ThreadLocal<>();

    private final String transactionName;
    private boolean started;
    private boolean committed;
    private boolean returned;
    private @Nullable Object result;

    /** {@code transactionName} is what Spring calls the transaction that it opens around this very method. */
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

    /** Runs the method, once for each segment that it is offered. */
    boolean run(MethodInvocation invocation) throws Throwable {
        started = true;
        committed = false;
        returned = false;
        LockedCall outer = CURRENT.get();
        CURRENT.set(this);
        try {
            result = invocation.proceed();
            returned = true;
            return true;
        } finally {
            CURRENT.set(outer);
        }
    }

    boolean hasThrown() {
        return started && !returned;
    }

    /** Tells whether the method's last act was to commit a transaction of its own. */
    boolean hasCommittedAndReturned() {
        return committed && returned;
    }

    @Nullable
    Object result() {
        return result;
    }
}
