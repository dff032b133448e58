package io.lockonce.faults;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Reads a history, and returns each broken guarantee with the few events that show it. */
public final class Checker {

    private static final long WAKING_NANOS = Duration.ofSeconds(1).toNanos();

    private final History history;
    private final long recovery;
    private final Set<String> busyKeys;
    private final List<String> violations = new ArrayList<>();

    private Checker(History history, Duration recovery, Set<String> busyKeys) {
        this.history = history;
        this.recovery = recovery.toNanos();
        this.busyKeys = busyKeys;
    }

    /**
     * Checks everything.
     *
     * @param recovery how long the effects of a fault may outlast it
     * @param busyKeys keys that somebody always wants, and so must be taken again by then
     */
    public static List<String> violations(History history, Duration recovery, Set<String> busyKeys) {
        Checker checker = new Checker(history, recovery, busyKeys);
        Map<String, List<History.Hold>> byKey = history.holds.stream()
                .sorted(Comparator.comparingLong(History.Hold::from))
                .collect(Collectors.groupingBy(History.Hold::key, TreeMap::new, Collectors.toList()));
        byKey.values().forEach(checker::checkLimits);
        byKey.values().forEach(checker::checkTokens);
        checker.checkProgress(byKey);
        checker.checkLeaders();
        checker.checkWaits();
        checker.checkDisconnections();
        checker.checkCounter();
        checker.checkPayments();
        checker.report("left in the store", history.leftovers.stream());
        checker.report("unexpected failure", history.surprises.stream());
        return checker.violations;
    }

    private void checkLimits(List<History.Hold> holds) {
        List<History.Hold> inside = new ArrayList<>();
        for (History.Hold next : holds) {
            inside.removeIf(earlier -> earlier.to() < next.from());
            inside.add(next);
            int limit = inside.stream().mapToInt(History.Hold::limit).min().orElseThrow();
            if (inside.size() > limit && inside.stream().noneMatch(hold -> mayBeForgotten(hold, next.from()))) {
                report("too many holders", Stream.concat(inside.stream(), lastFault(next.from())));
                return;
            }
        }
    }

    /** Tokens must rise, except between holders that share a lock. */
    private void checkTokens(List<History.Hold> holds) {
        History.Hold highest = null;
        History.Hold highestExclusive = null;
        for (History.Hold next : holds) {
            History.Hold rival = next.limit() == 1 ? highest : highestExclusive;
            if (rival != null && next.token() <= rival.token() && !mayBeForgotten(next, next.from())) {
                report("token did not rise", Stream.concat(Stream.of(rival, next), lastFault(next.from())));
                return;
            }
            highest = higher(highest, next);
            highestExclusive = next.limit() == 1 ? higher(highestExclusive, next) : highestExclusive;
        }
    }

    private static History.Hold higher(History.Hold known, History.Hold next) {
        return known == null || next.token() > known.token() ? next : known;
    }

    private void checkProgress(Map<String, List<History.Hold>> byKey) {
        busyKeys.forEach(
                key -> checkRecovery("on " + key, byKey.getOrDefault(key, List.of()).stream(), history.faults));
        history.faults.stream()
                .filter(fault -> fault.worker() != null && !busyKeys.isEmpty())
                .collect(Collectors.groupingBy(History.Fault::worker))
                .forEach((worker, faults) -> checkRecovery(
                        "by " + worker,
                        history.holds.stream().filter(hold -> hold.worker().equals(worker)),
                        faults));
    }

    private void checkRecovery(String where, Stream<History.Hold> holds, List<History.Fault> faults) {
        long[] entries = holds.mapToLong(History.Hold::from).sorted().toArray();
        report("no progress " + where, faults.stream().filter(fault -> {
            int found = Arrays.binarySearch(entries, fault.to());
            int next = found < 0 ? -found - 1 : found;
            return next == entries.length || entries[next] - fault.over() > recovery;
        }));
    }

    /** Only a leader that could not be told may overlap with the next. No fault excuses a stale write. */
    private void checkLeaders() {
        List<History.Term> terms = history.terms.stream()
                .sorted(Comparator.comparingLong(History.Term::from))
                .toList();
        for (int i = 1; i < terms.size(); i++) {
            History.Term next = terms.get(i);
            report(
                    "two leaders at once, or a leader's token did not rise",
                    terms.subList(0, i).stream()
                            .filter(earlier -> (earlier.to() > next.from() && !wasFrozen(earlier, next.from()))
                                    || earlier.token() >= next.token())
                            .map(earlier -> List.of(earlier, next)));
        }
        report(
                "stale leader's write accepted",
                IntStream.range(1, history.leaderWrites.size())
                        .filter(i -> history.leaderWrites.get(i) < history.leaderWrites.get(i - 1))
                        .mapToObj(i -> history.leaderWrites.subList(i - 1, i + 1)));
        report(
                "no leader",
                history.faults.stream()
                        .filter(fault -> !terms.isEmpty()
                                && terms.stream()
                                        .noneMatch(term ->
                                                term.to() > fault.to() && term.from() - fault.over() <= recovery)));
    }

    /** A JVM that has just woken needs a moment to tell its candidates. */
    private boolean wasFrozen(History.Term term, long time) {
        return history.faults.stream()
                .filter(fault -> fault.has(History.Effect.FREEZES_WORKER)
                        && term.worker().equals(fault.worker()))
                .anyMatch(fault -> fault.from() <= time && term.to() - fault.to() <= WAKING_NANOS);
    }

    private void checkWaits() {
        report(
                "wait past its bound",
                history.waits.stream()
                        .filter(wait -> wait.to() - wait.from() > wait.bound())
                        .filter(wait -> history.faults.stream()
                                .noneMatch(fault -> fault.has(History.Effect.FREEZES_WORKER)
                                        && wait.worker().equals(fault.worker())
                                        && fault.from() < wait.to()
                                        && wait.from() < fault.to())));
    }

    private void checkDisconnections() {
        report(
                "connection broken without a fault",
                history.disconnections.stream()
                        .filter(broken -> history.faults.stream()
                                .noneMatch(fault -> (fault.has(History.Effect.DISCONNECTS_ALL)
                                                || broken.worker().equals(fault.worker()))
                                        && fault.from() <= broken.at()
                                        && broken.at() <= fault.to() + recovery)));
    }

    /** No fault excuses these: fencing must keep the data right even where there were two holders. */
    private void checkCounter() {
        Set<String> ids = history.committed.stream().map(History.Increment::id).collect(Collectors.toSet());
        report("acknowledged write is missing", history.acknowledged.stream().filter(id -> !ids.contains(id)));
        report("write that nobody made", ids.stream().filter(id -> !history.attempted.contains(id)));
        if (history.counter != history.committed.size()) {
            report(
                    "lost update",
                    Stream.of("counter " + history.counter + " after " + history.committed.size() + " increments"));
        }
        report(
                "stale write accepted",
                IntStream.range(1, history.committed.size())
                        .filter(i -> history.committed.get(i).token()
                                <= history.committed.get(i - 1).token())
                        .mapToObj(i -> history.committed.subList(i - 1, i + 1)));
    }

    private void checkPayments() {
        report(
                "effect more than once",
                history.effects.stream().collect(Collectors.groupingBy(History.Payment::key)).values().stream()
                        .filter(effects -> effects.size() > 1));
        Set<History.Payment> effects = Set.copyOf(history.effects);
        report("reply without its effect", history.replies.stream().filter(reply -> !effects.contains(reply)));
    }

    /**
     * Tells whether the store had lost this lock by that time, while its holder was paused or cut off for the whole
     * grace period. Only then is a second holder or a lower token allowed.
     */
    private boolean mayBeForgotten(History.Hold hold, long time) {
        return history.dataLosses.stream()
                .filter(loss -> hold.asked() <= loss.at() && loss.graceTo() <= time)
                .anyMatch(loss -> isAway(hold.worker(), loss.graceFrom(), loss.graceTo()));
    }

    private boolean isAway(String worker, long from, long to) {
        return history.faults.stream()
                .filter(fault -> fault.has(History.Effect.FREEZES_WORKER) || fault.has(History.Effect.CUTS_WORKER_OFF))
                .anyMatch(fault -> worker.equals(fault.worker()) && fault.from() <= from && to <= fault.to());
    }

    private Stream<History.Fault> lastFault(long time) {
        return history.faults.stream().filter(fault -> fault.from() <= time).reduce((earlier, later) -> later).stream();
    }

    private void report(String promise, Stream<?> evidence) {
        List<String> events = evidence.limit(5).map(String::valueOf).toList();
        if (!events.isEmpty()) {
            violations.add(promise + ":\n  " + String.join("\n  ", events));
        }
    }
}
