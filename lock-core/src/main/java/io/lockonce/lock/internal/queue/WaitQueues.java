package io.lockonce.lock.internal.queue;

import io.lockonce.internal.LocalQueue;
import io.lockonce.internal.Scheduler;
import io.lockonce.lock.spi.Claim;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * This JVM's wait queues on one backend, one for each key. Only the front of a queue asks the store: its head, or a run
 * of readers. An exclusive holder stays at the head. One that shares steps out, so that the next can ask.
 */
public final class WaitQueues<W extends WaitQueues.Waiter> {

    /** A member of a queue. */
    public interface Waiter {

        Claim claim();

        /** Tells whether it has yet to ask the store. */
        boolean isQueued();

        /** Its turn has come. This may be called more than once. */
        void reachFront();
    }

    private static final int READERS_AT_ONCE = 64;
    private static final ThreadLocal<Boolean> STARTING_NEXT = new ThreadLocal<>();

    private final LocalQueue<W> queue = new LocalQueue<>();

    /** Those that share and are in no queue, by owner. */
    private final Map<String, W> outside = new ConcurrentHashMap<>();

    private final Scheduler scheduler;
    private final int maxWaiters;

    public WaitQueues(Scheduler scheduler, int maxWaiters) {
        this.scheduler = scheduler;
        this.maxWaiters = maxWaiters;
    }

    public int maxWaiters() {
        return maxWaiters;
    }

    /** One that does not wait gets a place only in an empty queue. */
    public LocalQueue.Place join(W member, boolean waits) {
        return queue.join(member.claim().key(), member, waits ? maxWaiters : 0);
    }

    /** Keeps track of a member that is about to step out of its queue, or has no place in it. */
    public void trackOutside(W member) {
        outside.put(member.claim().owner(), member);
    }

    /** Takes a holder that shares out of its queue, and starts whoever is next. */
    public void stepOut(W member) {
        queue.leave(member.claim().key(), member);
        startOnTimer(due(member.claim().key()));
    }

    /** Forgets the member, and starts whoever is next. */
    public void leave(W member) {
        startOnTimer(remove(member));
    }

    /** As {@link #leave}, but starts the next on this thread, which saves time between two holders. */
    public void leaveAfterRelease(W member) {
        List<W> due = remove(member);
        if (!due.isEmpty()) {
            startNext(() -> due.forEach(Waiter::reachFront));
        }
    }

    /**
     * Runs a step that starts the next waiter. That one may release at once and start another, and so on until the
     * stack overflows. So a step within a step goes to the timer.
     */
    public void startNext(Runnable step) {
        if (STARTING_NEXT.get() != null) {
            scheduler.schedule(0, step);
            return;
        }
        STARTING_NEXT.set(true);
        try {
            step.run();
        } finally {
            STARTING_NEXT.remove();
        }
    }

    /** Each of these may fail at once and start the next, which must not deepen the stack either. */
    private void startOnTimer(List<W> due) {
        if (!due.isEmpty()) {
            scheduler.schedule(0, () -> due.forEach(Waiter::reachFront));
        }
    }

    private List<W> remove(W member) {
        if (member.claim().shares()) {
            outside.remove(member.claim().owner());
        }
        queue.leave(member.claim().key(), member);
        return due(member.claim().key());
    }

    /** Returns those at the front that have yet to ask the store. */
    public List<W> due(String key) {
        List<W> front = front(key);
        front.removeIf(member -> !member.isQueued());
        return front;
    }

    public List<W> front(String key) {
        return queue.front(key, member -> member.claim().limit() == Claim.READER, READERS_AT_ONCE);
    }

    public @Nullable W head(String key) {
        List<W> one = queue.front(key, member -> false, 1);
        return one.isEmpty() ? null : one.get(0);
    }

    /** Returns who comes next, if this member heads its queue. */
    public @Nullable W behind(W head) {
        List<W> two = queue.front(head.claim().key(), member -> true, 2);
        return two.size() == 2 && two.get(0).equals(head) ? two.get(1) : null;
    }

    public int length(String key) {
        return queue.length(key);
    }

    // These look in the queue first, since a member is tracked outside before it steps out.

    /** Returns the member at the front that matches, or else the one outside the queue that has this claim. */
    public Optional<W> find(Claim claim, Predicate<W> matches) {
        return front(claim.key()).stream()
                .filter(matches)
                .findFirst()
                .or(() -> Optional.ofNullable(outside.get(claim.owner())));
    }

    public List<W> members() {
        List<W> members = new ArrayList<>(queue.members());
        members.addAll(outside.values());
        return members;
    }

    public boolean isEmpty() {
        return queue.isEmpty() && outside.isEmpty();
    }
}
