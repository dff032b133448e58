package io.lockonce.lock.engine;

import io.lockonce.internal.Scheduler;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Starts the next waiter when a claim leaves, without letting a long queue overflow the stack. */
final class NextWaiterStarter {

    private static final ThreadLocal<Boolean> LETTING_IN = new ThreadLocal<>();

    private final LocalWaitQueues waitQueues;
    private final Scheduler scheduler;

    NextWaiterStarter(LocalWaitQueues waitQueues, Scheduler scheduler) {
        this.waitQueues = waitQueues;
        this.scheduler = scheduler;
    }

    void leave(Acquisition member) {
        callUp(waitQueues.leave(member));
    }

    void stepOut(Acquisition member) {
        callUp(waitQueues.stepOut(member));
    }

    /** Completes when the next waiter has the lock, or the store has answered or run out of time. */
    CompletableFuture<Void> passOnOrRelease(Acquisition holder) {
        StoreLease storeLease = holder.storeLease();
        Acquisition heir = storeLease.mayPass() ? waitQueues.behind(holder) : null;
        if (heir != null && heir.inherit(storeLease)) {
            leave(holder);
            letIn(heir::enter);
            return CompletableFuture.completedFuture(null);
        }
        return storeLease.release().thenRun(() -> {
            if (holder.claim().shares()) {
                waitQueues.front(holder.claim().key()).forEach(Acquisition::wake);
            }
            List<Acquisition> due = waitQueues.leave(holder);
            if (!due.isEmpty()) {
                letIn(() -> due.forEach(Acquisition::reachFront));
            }
        });
    }

    /** The next may let go again at once, and so on down the queue. From the second on, the timer takes over. */
    private void letIn(Runnable next) {
        if (LETTING_IN.get() != null) {
            scheduler.schedule(0, next);
            return;
        }
        LETTING_IN.set(true);
        try {
            next.run();
        } finally {
            LETTING_IN.remove();
        }
    }

    /** Goes through the timer, since each of these claims may fail at once and call up the next. */
    private void callUp(List<Acquisition> due) {
        if (!due.isEmpty()) {
            scheduler.schedule(0, () -> due.forEach(Acquisition::reachFront));
        }
    }
}
