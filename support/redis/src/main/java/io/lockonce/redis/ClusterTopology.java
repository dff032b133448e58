package io.lockonce.redis;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Tracks which node serves each slot, whether or not the application's client refreshes its own view. */
final class ClusterTopology implements Topology {

    private static final Duration PAUSE = Duration.ofMillis(50);
    private static final int NODES_ASKED = 3;

    private final List<Address> seeds;
    private final ConnectionRegistry<ServerConnection> connections;
    private final CachedQuery<Primaries> slots = new CachedQuery<>(this::ask);
    private volatile @Nullable SlotMap known;
    private volatile @Nullable Address suspect;

    ClusterTopology(List<Address> seeds, Connector connector) {
        this.seeds = seeds;
        connections = new ConnectionRegistry<>(connector::toServer);
    }

    @Override
    public CompletableFuture<Primaries> primaries() {
        SlotMap last = known;
        return last == null ? slots.noOlderThan(PAUSE) : CompletableFuture.completedFuture(last);
    }

    @Override
    public CompletableFuture<Primaries> refresh(Address failed) {
        suspect = failed;
        return slots.noOlderThan(PAUSE);
    }

    @Override
    public CompletableFuture<OptionalLong> confirmedAt(Address primary) {
        long askedAt = System.nanoTime();
        return members(primary)
                .thenCombine(primaries(), (own, all) -> isConfirmedByMajority(primary, own, all))
                .thenCompose(backed -> backed)
                .thenApply(backed -> backed ? OptionalLong.of(askedAt) : OptionalLong.empty());
    }

    @Override
    public boolean followsRedirects() {
        return true;
    }

    @Override
    public void close() {
        connections.close();
    }

    private CompletableFuture<Primaries> ask() {
        SlotMap last = known;
        Set<Address> all = new HashSet<>(seeds);
        if (last != null) {
            all.addAll(last.nodes());
        }
        // The node that failed is not asked: a primary that is cut off would still name itself.
        if (all.size() > 1) {
            all.remove(suspect);
        }
        List<Address> nodes = new ArrayList<>(all);
        Collections.shuffle(nodes);
        List<CompletableFuture<SlotMap>> questions = nodes.stream()
                .limit(last == null ? nodes.size() : NODES_ASKED)
                .map(node -> call(node, "SLOTS").thenApply(reply -> new SlotMap(reply, node)))
                .toList();
        return Quorum.first(1, questions).thenApply(maps -> {
            known = maps.get(0);
            return maps.get(0);
        });
    }

    /** A replica is promoted by a majority of the primaries, so a majority must be in touch with this one. */
    private CompletableFuture<Boolean> isConfirmedByMajority(Address primary, List<Member> itsView, Primaries all) {
        String id = itsView.stream()
                .filter(member -> member.is("myself"))
                .findFirst()
                .orElseThrow()
                .id();
        int others = (int) itsView.stream().filter(Member::hasSlots).count() / 2;
        if (others == 0
                || itsView.stream().noneMatch(member -> member.primaryId().equals(id))) {
            return CompletableFuture.completedFuture(true);
        }
        List<CompletableFuture<Boolean>> questions = all.all().stream()
                .filter(other -> !other.equals(primary))
                .map(other -> members(other)
                        .thenApply(view -> view.stream()
                                .anyMatch(member -> member.id().equals(id) && member.isReachablePrimary())))
                .toList();
        Predicate<List<Boolean>> enough = votes -> Collections.frequency(votes, true) >= others;
        return questions.size() < others
                ? CompletableFuture.completedFuture(false)
                : Quorum.of(questions, others, PAUSE, enough).thenApply(enough::test);
    }

    private CompletableFuture<List<Member>> members(Address node) {
        return call(node, "NODES")
                .thenApply(reply -> ((String) reply.get(0))
                        .lines()
                        .map(line -> new Member(List.of(line.split(" "))))
                        .toList());
    }

    private CompletableFuture<List<Object>> call(Address node, String subcommand) {
        return connections.to(node).get().thenCompose(connection -> connection.call("CLUSTER", subcommand));
    }

    /** A line of {@code CLUSTER NODES}: id, address, flags, primary, ping sent, pong received, epoch, link, slots. */
    private record Member(List<String> fields) {

        String id() {
            return fields.get(0);
        }

        String primaryId() {
            return fields.get(3);
        }

        boolean is(String flag) {
            return List.of(fields.get(2).split(",")).contains(flag);
        }

        boolean hasSlots() {
            return fields.size() > 8 && !fields.get(8).startsWith("[");
        }

        boolean isReachablePrimary() {
            return hasSlots()
                    && !is("myself")
                    && !is("fail")
                    && !is("fail?")
                    && fields.get(4).equals("0")
                    && fields.get(7).equals("connected");
        }
    }
}
