package io.lockonce.idempotent;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The paths through a machine's states. */
record StateGraph<S>(Map<S, Set<S>> next, Set<S> initial) {
    Verdict judge(S current, S target) {
        if (successors(current).contains(target)) {
            return Verdict.APPLY;
        }
        // Checked before REPEAT: on a cycle, an event for the current state belongs to the next round.
        if (leadsTo(current, target)) {
            return Verdict.EARLY;
        }
        if (current.equals(target)) {
            return Verdict.REPEAT;
        }
        return reachable(initial, target).contains(current) ? Verdict.CONFLICT : Verdict.LATE;
    }

    boolean leadsTo(S from, S to) {
        return reachable(successors(from), null).contains(to);
    }

    Set<S> reachable(Set<S> starts, @Nullable S avoided) {
        Set<S> seen = new HashSet<>();
        Deque<S> open = new ArrayDeque<>(starts);
        while (!open.isEmpty()) {
            S state = open.pop();
            if (!state.equals(avoided) && seen.add(state)) {
                open.addAll(successors(state));
            }
        }
        return seen;
    }

    private Set<S> successors(S state) {
        return next.getOrDefault(state, Set.of());
    }
}
