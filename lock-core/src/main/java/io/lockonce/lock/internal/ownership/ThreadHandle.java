package io.lockonce.lock.internal.ownership;

import io.lockonce.internal.Keys;
import io.lockonce.internal.Scheduler;
import io.lockonce.lock.LockInterruptedException;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedByInterruptException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A thread's entry into the {@link ThreadOwnership}s that cover a request's keys. */
final class ThreadHandle extends AbstractHandle {

    private static final Logger log = LoggerFactory.getLogger(ThreadHandle.class);
    private static final int MAX_CAUSES = 32;

    private final Thread thread = Thread.currentThread();
    private List<ThreadOwnership> ownerships = List.of();
    private boolean belongsToView;

    ThreadHandle(LockRequest request, Scheduler scheduler) {
        super(request, scheduler);
    }

    /** Returns false if the hold has just ended: a transaction may complete on another thread. */
    boolean enter(ThreadOwnership ownership) {
        if (ownerships.contains(ownership)) {
            return true;
        }
        if (!ownership.open(this)) {
            return false;
        }
        ownerships = plus(ownerships, ownership);
        allAcquired = plus(allAcquired, ownership.acquired());
        return true;
    }

    void giveToView() {
        belongsToView = true;
    }

    boolean belongsToView() {
        return belongsToView;
    }

    @Override
    public void close() {
        close(true);
    }

    /** Work that has changed nothing leaves the transaction nothing to protect. */
    void close(boolean mayHaveWritten) {
        LockLostException loss = end(null, mayHaveWritten);
        if (loss != null) {
            throw loss;
        }
    }

    /**
     * Closes after work that threw. The work's exception stands, unless it only echoes the interrupt that announced
     * the loss: then this throws the loss in its place.
     */
    void closeAfter(Throwable failure) {
        boolean echo = ownerships.stream().anyMatch(ThreadOwnership::isInterrupting) && isInterruption(failure);
        LockLostException loss = null;
        try {
            loss = end(echo ? failure : null, true);
        } catch (RuntimeException hookFailure) {
            failure.addSuppressed(hookFailure);
        }
        if (loss != null && echo) {
            throw loss;
        } else if (loss != null && !(failure instanceof LockLostException)) {
            failure.addSuppressed(loss);
        }
    }

    /** Closes while the work goes on elsewhere, under a handle that will report any loss. */
    void closeQuietly() {
        try {
            var unused = end(null, true);
        } catch (RuntimeException hookFailure) {
            log.warn("Lock {} could not be tied to the transaction", Keys.quote(key()), hookFailure);
        }
    }

    private @Nullable LockLostException end(@Nullable Throwable cause, boolean mayHaveWritten) {
        if (closed) {
            return null;
        }
        if (!thread.equals(Thread.currentThread())) {
            throw new IllegalStateException(
                    "Lock " + Keys.quote(key()) + " must be closed by the thread that acquired it, and is still held.");
        }
        LockLostException loss = loss(cause);
        if (loss != null) {
            announceLoss();
        }
        closed = true;
        stopLimits();
        RuntimeException hookFailure = null;
        for (ThreadOwnership ownership : ownerships) {
            try {
                ownership.close(this, mayHaveWritten);
            } catch (RuntimeException e) {
                hookFailure = e;
            }
        }
        if (hookFailure != null) {
            throw hookFailure;
        }
        return loss;
    }

    private static boolean isInterruption(Throwable failure) {
        return !(failure instanceof LockLostException)
                && Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                        .limit(MAX_CAUSES)
                        .anyMatch(cause -> cause instanceof InterruptedException
                                || (cause instanceof InterruptedIOException
                                        && !(cause instanceof SocketTimeoutException))
                                || cause instanceof ClosedByInterruptException
                                || cause instanceof LockInterruptedException);
    }
}
