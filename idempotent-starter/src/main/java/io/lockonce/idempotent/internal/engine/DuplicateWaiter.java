package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.IdempotencyException;
import io.lockonce.idempotent.IdempotencyException.Reason;
import io.lockonce.idempotent.IdempotencyInProgressException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.KeyState;
import io.lockonce.internal.LocalQueue;
import io.lockonce.support.transaction.TransactionTracker;
import java.time.Duration;
import java.util.HashSet;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Makes a duplicate wait for the first call. Duplicates in this JVM form a queue, and only its head polls the store.
 */
final class DuplicateWaiter {

    private static final long FIRST_PAUSE = TimeUnit.MILLISECONDS.toNanos(5);
    private static final long LONGEST_PAUSE = TimeUnit.MILLISECONDS.toNanos(100);

    private final LocalQueue<Member> lines = new LocalQueue<>();

    private final WaitingThreads threads = new WaitingThreads();
    private final ThreadLocal<Set<String>> enclosing = ThreadLocal.withInitial(HashSet::new);

    /** One try for the key. {@code contended} says that another call had it a moment ago. */
    @FunctionalInterface
    interface Try {
        Attempt attempt(PreparedCall call, boolean contended);
    }

    /** Tries until the call has the key, or the other call has ended. Throws if the wait is over first. */
    Attempt await(PreparedCall call, Try once, Duration wait) {
        String id = call.claim().id();
        if (!enclosing.get().add(id)) {
            throw insideItself(call);
        }
        Pauses pauses = new Pauses(call, wait);
        CountDownLatch turn = new CountDownLatch(1);
        Member member = new Member(turn::countDown);
        boolean inTransaction = TransactionTracker.inTransaction();
        // Open-in-view keeps a connection outside a transaction too.
        boolean hasConnection = inTransaction
                || !TransactionSynchronizationManager.getResourceMap().isEmpty();
        boolean hasPlace = false;
        try {
            // A call in a transaction skips the queue, whose head may be waiting for that same transaction.
            boolean behind = !inTransaction && standsBehind(call, member);
            if (behind) {
                hasPlace = takePlace(id, hasConnection, pauses);
                if (!turn.await(pauses.left(), TimeUnit.NANOSECONDS) && !hasPlace && isHeadSlow(id)) {
                    throw stillRunning(call.request());
                }
            }
            // A claim that expects no rival can wait in the database, and a rejection must come at once.
            Attempt attempt = once.attempt(call, behind || DuplicateRejection.appliesTo(call.request()));
            if (!behind && isBusy(attempt)) {
                hasPlace = takePlace(id, hasConnection, pauses);
            }
            while (isBusy(attempt)) {
                TimeUnit.NANOSECONDS.sleep(pauses.next());
                attempt = once.attempt(call, true);
            }
            return attempt;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IdempotencyInProgressException(
                    call.request() + " is still running, and the wait was interrupted.");
        } finally {
            if (hasPlace) {
                threads.leave(id, hasConnection);
            }
            leave(id, member);
            enclosing.get().remove(id);
        }
    }

    /** Such a head runs the call or waits for it, so a storm need not ask the store. A replay would have left. */
    private boolean isHeadSlow(String id) {
        return lines.front(id, member -> false, 1).stream()
                .anyMatch(head -> System.nanoTime() - head.headSince >= WaitingThreads.UNLIMITED_NANOS);
    }

    /** Shortens the wait of a thread that gets no place. */
    private boolean takePlace(String id, boolean hasConnection, Pauses pauses) {
        OptionalLong limit = threads.enter(id, hasConnection);
        limit.ifPresent(pauses::endBy);
        return limit.isEmpty();
    }

    /**
     * As {@link #await}, holding no thread between tries. The tries, and then one of the two callbacks, run on the
     * executor, which must reject nothing.
     *
     * @param stop ends the wait early, with its value
     */
    void awaitOn(
            Executor executor,
            PreparedCall call,
            Supplier<Attempt> once,
            Duration wait,
            CompletableFuture<RuntimeException> stop,
            Consumer<Attempt> onDecided,
            Consumer<Throwable> onFailed) {
        String id = call.claim().id();
        Pauses pauses = new Pauses(call, wait);
        CompletableFuture<Boolean> turn = new CompletableFuture<>();
        Member member = new Member(() -> turn.complete(true));
        Runnable poll = new Runnable() {
            @Override
            public void run() {
                Attempt attempt;
                try {
                    if (stop.isDone()) {
                        throw stop.join();
                    }
                    attempt = once.get();
                    if (isBusy(attempt)) {
                        CompletableFuture.delayedExecutor(pauses.next(), TimeUnit.NANOSECONDS, executor)
                                .execute(this);
                        return;
                    }
                } catch (RuntimeException | Error e) {
                    leave(id, member);
                    onFailed.accept(e);
                    return;
                }
                leave(id, member);
                onDecided.accept(attempt);
            }
        };
        turn.thenRunAsync(poll, executor);
        if (standsBehind(call, member)) {
            turn.completeOnTimeout(true, wait.toNanos(), TimeUnit.NANOSECONDS);
            stop.thenRun(member.onTurn);
        } else {
            member.becomeHead();
        }
    }

    static IdempotencyInProgressException stillRunning(IdempotencyRequest request) {
        return new IdempotencyInProgressException(request + " is still running. Try again later.");
    }

    static IdempotencyException insideItself(PreparedCall call) {
        return new IdempotencyException(
                Reason.CALLED_INSIDE_ITSELF, call.request() + " was called from inside itself.", null);
    }

    /** Joins the queue, unless the call would be rejected and so has nothing to wait for. */
    private boolean standsBehind(PreparedCall call, Member member) {
        return !DuplicateRejection.appliesTo(call.request())
                && lines.join(call.claim().id(), member, Integer.MAX_VALUE) == LocalQueue.Place.BEHIND;
    }

    private void leave(String id, Member member) {
        lines.leave(id, member).ifPresent(Member::becomeHead);
    }

    private static boolean isBusy(Attempt attempt) {
        return attempt instanceof Attempt.Taken taken
                && (taken.record() == null || taken.record().state() == KeyState.RUNNING);
    }

    /** A call in the queue. */
    private static final class Member {

        final Runnable onTurn;
        volatile long headSince = System.nanoTime();

        Member(Runnable onTurn) {
            this.onTurn = onTurn;
        }

        void becomeHead() {
            headSince = System.nanoTime();
            onTurn.run();
        }
    }

    /** The growing pauses between one call's tries. */
    private static final class Pauses {

        private final PreparedCall call;
        private long deadline;
        private long longest = FIRST_PAUSE;

        Pauses(PreparedCall call, Duration wait) {
            this.call = call;
            deadline = System.nanoTime() + wait.toNanos();
        }

        void endBy(long time) {
            deadline = time - deadline < 0 ? time : deadline;
        }

        long left() {
            return deadline - System.nanoTime();
        }

        /** Returns nanoseconds, or throws once the wait is over. */
        long next() {
            long left = left();
            if (left <= 0) {
                throw stillRunning(call.request());
            }
            // Random, or else two duplicates that block each other in the database would do so again at every try.
            long pause = ThreadLocalRandom.current().nextLong(longest / 2, longest);
            longest = Math.min(2 * longest, LONGEST_PAUSE);
            return Math.min(left, pause);
        }
    }
}
