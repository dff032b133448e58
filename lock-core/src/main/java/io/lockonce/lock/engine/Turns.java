package io.lockonce.lock.engine;

import io.lockonce.internal.Scheduler;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Gives the next in a line its turn when a claim leaves, without letting a long line overflow the stack. */
final class Turns {

    private static final ThreadLocal<Boolean> LETTING_IN = new ThreadLocal<>();

    private final Lines lines;
    private final Scheduler scheduler;

    Turns(Lines lines, Scheduler scheduler) {
        this.lines = lines;
        this.scheduler = scheduler;
    }

    void leave(Acquisition member) {
        callUp(lines.leave(member));
    }

    void stepOut(Acquisition member) {
        callUp(lines.stepOut(member));
    }

    /** Completes when the next in line has the lock, or the store has answered or run out of time. */
    CompletableFuture<Void> passOnOrRelease(Acquisition holder) {
        Tenure tenure = holder.tenure();
        Acquisition heir = tenure.mayPass() ? lines.behind(holder) : null;
        if (heir != null && heir.inherit(tenure)) {
            leave(holder);
            letIn(heir::enter);
            return CompletableFuture.completedFuture(null);
        }
        return tenure.release().thenRun(() -> {
            if (holder.claim().shares()) {
                lines.front(holder.claim().key()).forEach(Acquisition::wake);
            }
            List<Acquisition> due = lines.leave(holder);
            if (!due.isEmpty()) {
                letIn(() -> due.forEach(Acquisition::reachFront));
            }
        });
    }

    /** The next may let go again at once, and so on down the line. From the second on, the timer takes over. */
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
