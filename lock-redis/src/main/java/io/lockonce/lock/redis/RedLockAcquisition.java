package io.lockonce.lock.redis;

import io.lockonce.internal.Stages;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.Renewal;
import io.lockonce.redis.ExpiringScript;
import io.lockonce.redis.Quorum;
import io.lockonce.redis.ScriptCall;
import io.lockonce.redis.ScriptRunner;
import io.lockonce.redis.Server;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Stream;

/** Acquires and releases one claim on a majority of the RedLock nodes. */
final class RedLockAcquisition {

    static final ExpiringScript VOTE = LockScripts.load("queue.lua", "redlock/node.lua", "redlock/vote.lua");
    static final ExpiringScript HOLD = LockScripts.load("queue.lua", "redlock/node.lua", "redlock/hold.lua");
    static final ExpiringScript UNDO = LockScripts.load("queue.lua", "redlock/node.lua", "redlock/undo.lua");

    // The first value of a reply.
    private static final long NO = 0;
    private static final long YES = 1;
    private static final long TAKEN_NOW = 2;
    private static final long REVOKED = 3;

    /** How long to wait for the other nodes when a majority's replies decide nothing. */
    private static final Duration GRACE = Duration.ofMillis(20);

    private static final int ROUNDS = 8;
    private static final int BACK_OFF_MILLIS = 8;

    /** A node whose answer is unknown may have voted. */
    private static final List<Object> UNKNOWN_VOTE = List.of(YES, 0L, 0L, 0L);

    private final RedLockNodes nodes;
    private final Claim claim;
    private final List<NodeCallQueue> callQueues;
    private final Duration lease;
    private final AtomicLong attempts = new AtomicLong();
    private volatile long token;

    RedLockAcquisition(RedLockNodes nodes, Claim claim) {
        this.nodes = nodes;
        this.claim = claim;
        callQueues = nodes.runners.stream()
                .map(node -> new NodeCallQueue(node, nodes.layout.fence(claim.key())))
                .toList();
        lease = Collections.min(List.of(claim.lease(), nodes.maxLease));
    }

    /** {@code channel} is where to be woken, or empty to take no place in the queues. */
    CompletableFuture<AcquireOutcome> acquire(String channel) {
        return round(attempts.incrementAndGet(), channel, 1);
    }

    private CompletableFuture<AcquireOutcome> round(long attempt, String channel, int round) {
        long start = System.nanoTime();
        List<CompletableFuture<List<Object>>> votes = ask(VOTE, channel, attempt);
        return Quorum.of(votes, nodes.majority, GRACE, this::isSettled)
                .thenCompose(replies -> {
                    if (count(replies, YES) >= nodes.majority) {
                        return grant(replies, attempt, start);
                    }
                    boolean heldByAnother = isHeldByAnother(replies);
                    undo(attempt, votes, heldByAnother);
                    if (hasNoVote(replies) || heldByAnother || round == ROUNDS) {
                        return CompletableFuture.completedFuture(taken(replies));
                    }
                    return Stages.after(Duration.ofMillis(
                                    ThreadLocalRandom.current().nextLong(BACK_OFF_MILLIS * round + 1)))
                            .thenCompose(paused -> attempts.compareAndSet(attempt, attempt + 1)
                                    ? round(attempt + 1, channel, round + 1)
                                    : CompletableFuture.completedFuture(new AcquireOutcome.Taken()));
                })
                .whenComplete((outcome, failure) -> {
                    if (failure != null) {
                        undo(attempt, List.of(), false);
                    }
                });
    }

    /** Chooses the token and writes it to a majority. Any two majorities overlap, so the next token is higher. */
    private CompletableFuture<AcquireOutcome> grant(List<List<Object>> replies, long attempt, long start) {
        long chosen;
        synchronized (this) {
            if (attempts.get() != attempt) {
                throw new IllegalStateException("A later attempt has replaced this one");
            }
            chosen = isRepeat(replies, token) ? token : highestToken(replies) + 1;
            token = 0;
        }
        return hold(chosen, attempt).thenApply(renewal -> {
            if (!(renewal instanceof Renewal.Extended extended)
                    || attempts.get() != attempt
                    || System.nanoTime() - start > extended.validity().toNanos()) {
                throw new IllegalStateException("A majority of the RedLock nodes did not take the token in time");
            }
            synchronized (this) {
                token = chosen;
            }
            return new AcquireOutcome.Granted(chosen, extended.validity());
        });
    }

    CompletableFuture<Renewal> renew() {
        return token == 0 ? CompletableFuture.completedFuture(new Renewal.Gone()) : hold(token, attempts.get());
    }

    private CompletableFuture<Renewal> hold(long held, long attempt) {
        return Quorum.of(
                        ask(HOLD, String.valueOf(held), attempt),
                        nodes.majority,
                        ScriptRunner.TIMEOUT.dividedBy(20),
                        replies -> renewal(replies) instanceof Renewal.Extended)
                .thenApply(this::renewal);
    }

    /** At least one node must still have had the lock. Otherwise it has expired or was removed on purpose. */
    private Renewal renewal(List<List<Object>> replies) {
        long kept = count(replies, REVOKED) > 0 ? 0 : count(replies, YES);
        if (kept > 0 && kept + count(replies, TAKEN_NOW) >= nodes.majority) {
            return new Renewal.Extended(lease.minus(lease.dividedBy(100)).minusMillis(2));
        }
        return kept == 0 ? new Renewal.Gone() : new Renewal.Unknown();
    }

    /** Completes when a majority has released. {@code doubtful} says that an earlier call may still arrive. */
    CompletableFuture<Void> release(boolean doubtful) {
        List<CompletableFuture<List<Object>>> replies = callQueues.stream()
                .map(callQueue -> callQueue.sendLast((server, unanswered) ->
                        LockScripts.release(server, nodes.layout, claim, doubtful || unanswered)))
                .toList();
        return Quorum.first(nodes.majority, replies).thenAccept(released -> {});
    }

    /**
     * Takes back this attempt's votes, except where {@code votes} shows a refusal. An empty list means all nodes.
     *
     * @param keepPlace whether a node that had reserved the lock for this owner does so again. A release reaches the
     *     nodes one by one, and a waiter that asks in between must not go to the back.
     */
    private void undo(long attempt, List<CompletableFuture<List<Object>>> votes, boolean keepPlace) {
        List<String> keys = nodes.layout.all(claim);
        for (int i = 0; i < callQueues.size(); i++) {
            NodeCallQueue callQueue = callQueues.get(i);
            (votes.isEmpty() ? CompletableFuture.completedFuture(UNKNOWN_VOTE) : votes.get(i))
                    .exceptionally(failure -> UNKNOWN_VOTE)
                    .thenAccept(vote -> {
                        if (is(vote, YES) && attempts.get() == attempt) {
                            String reserve = keepPlace ? String.valueOf(vote.get(3)) : "0";
                            callQueue.send(call(UNDO, keys, List.of(claim.owner(), String.valueOf(attempt), reserve)));
                        }
                    });
        }
    }

    private Function<Server, ScriptCall> call(ExpiringScript script, List<String> keys, List<String> arguments) {
        return server -> script.call(server, () -> nodes.layout.index(claim.key()), keys, arguments, reply -> false);
    }

    private List<CompletableFuture<List<Object>>> ask(ExpiringScript script, String argument, long attempt) {
        Function<Server, ScriptCall> call = call(
                script,
                nodes.layout.all(claim),
                List.of(claim.owner(), String.valueOf(lease.toMillis()), argument, String.valueOf(attempt)));
        return callQueues.stream()
                .map(callQueue -> callQueue.send(call).thenApply(this::requireVoter))
                .toList();
    }

    private List<Object> requireVoter(List<Object> reply) {
        if ((Long) reply.get(0) < 0) {
            throw new IllegalStateException("Too few RedLock nodes can vote. One that started empty or has restarted"
                    + " waits for lockonce.lock.redlock.max-lease (" + nodes.maxLease.toMillis()
                    + " ms), and then needs the last fencing token from the others");
        }
        return reply;
    }

    private boolean isSettled(List<List<Object>> replies) {
        if (count(replies, YES) >= nodes.majority) {
            return token == 0 || isRepeat(replies, token);
        }
        return hasNoVote(replies) || isHeldByAnother(replies);
    }

    /** In a split vote, each may hear its rivals' nodes before its own. If all gave up then, nobody would win. */
    private boolean hasNoVote(List<List<Object>> replies) {
        return count(replies, YES) == 0
                && (replies.size() == callQueues.size()
                        || Set.copyOf(rivals(replies)).size() <= 1);
    }

    private static List<Object> rivals(List<List<Object>> replies) {
        return replies.stream()
                .filter(vote -> is(vote, NO))
                .map(vote -> vote.get(1))
                .toList();
    }

    private boolean isHeldByAnother(List<List<Object>> replies) {
        List<Object> others = rivals(replies);
        return others.stream().anyMatch(other -> Collections.frequency(others, other) >= nodes.majority);
    }

    /** Names the other owner that holds the most nodes. */
    private static AcquireOutcome taken(List<List<Object>> replies) {
        return replies.stream()
                .filter(vote -> is(vote, NO))
                .max(Comparator.comparingInt(vote -> Collections.frequency(replies, vote)))
                .map(LockScripts::taken)
                .orElseGet(AcquireOutcome.Taken::new);
    }

    /** Tells whether a majority still has an earlier grant to this claim. */
    private boolean isRepeat(List<List<Object>> replies, long earlier) {
        return earlier > 0
                && yes(replies).filter(vote -> vote.get(2).equals(earlier)).count() >= nodes.majority;
    }

    private static long highestToken(List<List<Object>> replies) {
        return yes(replies).mapToLong(vote -> (Long) vote.get(1)).max().orElseThrow();
    }

    private static Stream<List<Object>> yes(List<List<Object>> replies) {
        return replies.stream().filter(vote -> is(vote, YES));
    }

    private static long count(List<List<Object>> replies, long answer) {
        return replies.stream().filter(reply -> is(reply, answer)).count();
    }

    private static boolean is(List<Object> reply, long answer) {
        return reply.get(0).equals(answer);
    }
}
