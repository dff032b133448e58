package io.lockonce.idempotent.internal.result.graph;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Tells which nodes of a cycle each round can work on. A round goes through the cycle in order, so a chain of records
 * that runs the other way needs a round for each. Looking at every node in every round would take quadratic time.
 */
final class CycleSchedule {

    private static final Comparator<Member> IN_ORDER = Comparator.comparingInt(member -> member.position);

    private final IdentityHashMap<Node, Member> members = new IdentityHashMap<>();
    private final Queue<Member> thisRound = new PriorityQueue<>(IN_ORDER);
    private final List<Member> nextRound = new ArrayList<>();

    /** The nodes that have been allocated, or have gained a part, since the round began. */
    private final List<Member> changed = new ArrayList<>();

    /** How far the round has come. Between rounds, that is past the end. */
    private int position = Integer.MAX_VALUE;

    private static final class Member {
        final Node node;
        final int position;
        final List<Member> holders = new ArrayList<>(2);
        int missingParts;

        Member(Node node, int position) {
            this.node = node;
            this.position = position;
        }
    }

    /** No node of the cycle exists yet, so each lacks a part. Their parts outside it have been built. */
    CycleSchedule(List<Node> cycle) {
        cycle.forEach(node -> members.put(node, new Member(node, members.size())));
        for (Node node : cycle) {
            Member holder = memberOf(node);
            for (Object part : node.parts) {
                if (part instanceof Node missing && missing.value == null) {
                    memberOf(missing).holders.add(holder);
                    holder.missingParts++;
                }
            }
        }
    }

    /** Notes that a node can be referred to from now on. */
    void nowExists(Node node) {
        Member member = memberOf(node);
        changed.add(member);
        for (Member holder : member.holders) {
            changed.add(holder);
            if (--holder.missingParts == 0) {
                (holder.position > position ? thisRound : nextRound).add(holder);
            }
        }
    }

    /** Begins a round, and returns the allocated nodes that may have more fields to assign. */
    List<Node> startRound() {
        thisRound.addAll(nextRound);
        nextRound.clear();
        List<Node> unfinished = changed.stream()
                .map(member -> member.node)
                .filter(node -> node.value != null && !node.built)
                .distinct()
                .toList();
        changed.clear();
        return unfinished;
    }

    /** Returns the round's next node whose parts all exist, or null at its end. */
    @Nullable
    Node nextToBuild() {
        Member next = thisRound.poll();
        position = next == null ? Integer.MAX_VALUE : next.position;
        return next == null ? null : next.node;
    }

    private Member memberOf(Node node) {
        return Objects.requireNonNull(members.get(node));
    }
}
