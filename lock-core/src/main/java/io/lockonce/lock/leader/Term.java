package io.lockonce.lock.leader;

import io.lockonce.internal.Daemons;
import io.lockonce.internal.Keys;
import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockCallback;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.internal.ownership.CurrentLock;
import io.lockonce.lock.internal.ownership.ThreadEntry;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A term, and the work that runs in it: each candidate's callbacks, and calls that only a leader may make. */
final class Term implements LeaderTerm {

    private static final Logger log = LoggerFactory.getLogger(Term.class);
    private static final ThreadFactory THREADS = Daemons.named("lockonce-leader");

    private final String role;
    private final AsyncLockHandle lock;
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private final CompletableFuture<Void> finished = new CompletableFuture<>();

    // Guarded by this, so that no thread is interrupted after it has left the term's work.
    private final Set<Thread> inOnElected = new HashSet<>();
    private int starting;
    private int working;

    Term(String role, AsyncLockHandle lock) {
        this.role = role;
        this.lock = lock;
    }

    /** Completes when the term has ended. */
    CompletableFuture<Void> ended() {
        return ended.copy();
    }

    /** Completes when the term has ended, and so has all of its work. */
    CompletableFuture<Void> finished() {
        return finished.copy();
    }

    /** Waits until no candidate is in {@link LeaderCandidate#onElected}, or until the time is up. */
    synchronized void awaitStarted(Duration most) throws InterruptedException {
        long deadline = System.nanoTime() + most.toNanos();
        for (long left = most.toNanos(); starting > 0 && left > 0; left = deadline - System.nanoTime()) {
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
    }

    synchronized void tell(LeaderCandidate candidate) {
        if (!ended.isDone()) {
            THREADS.newThread(() -> serve(candidate)).start();
            starting++;
            working++;
        }
    }

    private void serve(LeaderCandidate candidate) {
        try {
            if (elect(candidate)) {
                ended.join();
                CurrentLock.during(this, same -> {
                    candidate.onRevoked(this);
                    return true;
                });
            }
        } catch (Throwable failure) {
            log.error("{} failed in onRevoked for role {}", candidate.getClass().getName(), Keys.quote(role), failure);
        } finally {
            leave();
        }
    }

    /** Returns false if the term ended before the candidate could be told of it. */
    private boolean elect(LeaderCandidate candidate) {
        synchronized (this) {
            inOnElected.add(Thread.currentThread());
        }
        AtomicBoolean told = new AtomicBoolean();
        try {
            if (isActive()) {
                ThreadEntry.run(lock, this, same -> {
                    told.set(true);
                    candidate.onElected(this);
                    return true;
                });
            }
        } catch (Throwable failure) {
            if (isActive() || !(failure instanceof InterruptedException || failure instanceof LockLostException)) {
                log.error(
                        "{} failed in onElected for role {}",
                        candidate.getClass().getName(),
                        Keys.quote(role),
                        failure);
            }
            resign();
        } finally {
            synchronized (this) {
                inOnElected.remove(Thread.currentThread());
                starting--;
                notifyAll();
            }
            Thread.interrupted();
        }
        return told.get();
    }

    /** Runs the work on this thread and returns true, unless the term is no longer active. */
    <E extends Throwable> boolean run(LockCallback<?, E> work) throws E {
        if (!isActive()) {
            return false;
        }
        synchronized (this) {
            if (ended.isDone()) {
                return false;
            }
            working++;
        }
        try {
            ThreadEntry.run(lock, this, work);
            return true;
        } finally {
            leave();
        }
    }

    private synchronized void leave() {
        working--;
        finishIfIdle();
    }

    @Override
    public void onEnded(Runnable listener) {
        ended.thenRun(() -> THREADS.newThread(listener).start());
    }

    @Override
    public synchronized void resign() {
        if (ended.complete(null)) {
            inOnElected.stream()
                    .filter(thread -> !thread.equals(Thread.currentThread()))
                    .forEach(Thread::interrupt);
            finishIfIdle();
        }
    }

    private void finishIfIdle() {
        if (working == 0 && ended.isDone()) {
            finished.complete(null);
        }
    }

    @Override
    public String role() {
        return role;
    }

    @Override
    public boolean isActive() {
        return !ended.isDone() && lock.isHeld();
    }

    @Override
    public String key() {
        return lock.key();
    }

    @Override
    public List<String> keys() {
        return lock.keys();
    }

    @Override
    public int segment() {
        return lock.segment();
    }

    @Override
    public long fencingToken() {
        return lock.fencingToken();
    }

    @Override
    public long fencingTokenOf(String key) {
        return lock.fencingTokenOf(key);
    }

    @Override
    public boolean isHeld() {
        return lock.isHeld();
    }

    @Override
    public void onLost(Runnable listener) {
        lock.onLost(listener);
    }

    @Override
    public String toString() {
        return "LeaderTerm " + Keys.quote(role) + " with token " + fencingToken();
    }
}
