package io.lockonce.lock.zookeeper;

import io.lockonce.internal.Stages;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.Renewal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;

/**
 * Confirms that held nodes still exist. The first lease that is due starts a check of all nodes, a few hundred in each
 * request. Leases that are due within the next heartbeat reuse that result.
 */
final class Renewer {

    private static final int CHECKS_PER_REQUEST = 256;
    private static final CompletableFuture<OptionalLong> GONE = CompletableFuture.completedFuture(OptionalLong.empty());

    private final ClaimRegistry registry;

    /** For each node of the last round, until when it is safe, or nothing if it has gone. */
    private Map<Node, CompletableFuture<OptionalLong>> round = Map.of();

    private long roundSentAt;

    Renewer(ClaimRegistry registry) {
        this.registry = registry;
    }

    CompletableFuture<List<Renewal>> renew(List<Claim> claims) {
        long calledAt = System.nanoTime();
        return Stages.each(ask(claims, calledAt), answer -> answer.thenApply(until -> renewal(until, calledAt)));
    }

    private synchronized List<CompletableFuture<OptionalLong>> ask(List<Claim> claims, long now) {
        List<CompletableFuture<OptionalLong>> answers = new ArrayList<>();
        for (Claim claim : claims) {
            Node node = registry.heldBy(claim);
            if (node == null || !node.session().isAlive()) {
                answers.add(GONE);
                continue;
            }
            CompletableFuture<OptionalLong> last = round.get(node);
            if (last == null
                    || last.isCompletedExceptionally()
                    || now - roundSentAt >= node.session().clock.beatNanos()) {
                startRound(node.session());
            }
            answers.add(round.getOrDefault(node, GONE));
        }
        return answers;
    }

    private void startRound(Session session) {
        List<Node> nodes = registry.all().stream()
                .map(QueuedClaim::held)
                .filter(node -> node != null && node.session().equals(session))
                .toList();
        round = new HashMap<>();
        roundSentAt = System.nanoTime();
        for (int from = 0; from < nodes.size(); from += CHECKS_PER_REQUEST) {
            List<Node> batch = nodes.subList(from, Math.min(nodes.size(), from + CHECKS_PER_REQUEST));
            CompletableFuture<OptionalLong> together = check(session, batch);
            for (Node node : batch) {
                // A multi fails at the first missing node, so then each node is checked on its own.
                round.put(
                        node,
                        together.thenCompose(safeUntil ->
                                safeUntil.isPresent() || batch.size() == 1 ? together : check(session, List.of(node))));
            }
        }
    }

    private static CompletableFuture<OptionalLong> check(Session session, List<Node> nodes) {
        LongSupplier safeUntil = session.clock.beforeWrite(System.nanoTime());
        return session.multi(nodes.stream().map(Node::check).toList())
                .thenApply(reply -> Node.passed(reply) ? OptionalLong.of(safeUntil.getAsLong()) : OptionalLong.empty());
    }

    private static Renewal renewal(OptionalLong safeUntil, long calledAt) {
        if (safeUntil.isEmpty()) {
            return new Renewal.Gone();
        }
        long left = safeUntil.getAsLong() - calledAt;
        return left > 0 ? new Renewal.Extended(Duration.ofNanos(left)) : new Renewal.Unknown();
    }
}
