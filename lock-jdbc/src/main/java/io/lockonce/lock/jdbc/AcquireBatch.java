package io.lockonce.lock.jdbc;

import io.lockonce.lock.spi.AcquireOutcome.Taken;
import io.lockonce.lock.spi.Claim;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BinaryOperator;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Answers many acquires and releases with a few statements. Every step is safe to repeat.
 *
 * <p>An acquire has three steps. It inserts a holder row with no token, called a reservation. It reads all rows of the
 * key. If the holder rows keep to their limits, it gives its row a token and a lease; otherwise it deletes the row,
 * unless it ranks first. Of any claims that hold the lock together, the last to read saw the rows of all the others, so
 * no limit is exceeded. The token comes from that same read, so it is above that of every earlier holder.
 *
 * <p>The queue is read only before reserving, so a newcomer can sometimes pass a waiter. A reservation expires soon, so
 * an insert that arrives after its claim was cancelled blocks others only briefly.
 */
final class AcquireBatch {

    static final long RESERVATION_MILLIS = 3_000;

    private static final long WAITER_ROW_MILLIS = 3_000;
    private static final long EXTEND_WAITER_ROW_BELOW_MILLIS = 2_000;

    /** Pauses while the winner of a race waits for the losers to withdraw. They are short, as a loser may be dead. */
    private static final long[] PAUSE_MILLIS = {0, 1, 2, 4, 8, 16, 32, 64, 128, 256};

    private static final BinaryOperator<Claim> LONGER = BinaryOperator.maxBy(Comparator.comparing(Claim::lease));

    private final LockTable table;
    private final Connection connection;
    private final Map<String, Answer> answerByOwner = new HashMap<>();
    private TableSnapshot seen;

    private AcquireBatch(LockTable table, Connection connection, TableSnapshot seen) {
        this.table = table;
        this.connection = connection;
        this.seen = seen;
    }

    /** Answers in the order asked. */
    static List<Answer> execute(LockTable table, Connection connection, List<Request> requests) throws SQLException {
        Map<String, Claim> releasing = byOwner(requests, kind -> kind == Kind.RELEASE);
        table.delete(connection, List.copyOf(releasing.values()));
        Map<String, Claim> asking = byOwner(requests, kind -> kind != Kind.RELEASE);
        asking.keySet().removeAll(releasing.keySet());
        Set<String> repeating = byOwner(requests, kind -> kind == Kind.REPEAT).keySet();
        Map<String, Answer> answers = new HashMap<>();
        table.grantUncontended(
                        connection,
                        filter(asking.values(), claim -> !claim.shares() && !repeating.contains(claim.owner())))
                .forEach((owner, token) -> answers.put(owner, Answer.granted(token)));
        List<Claim> rest = filter(asking.values(), claim -> !answers.containsKey(claim.owner()));
        if (!rest.isEmpty()) {
            Set<String> queueing = byOwner(requests, kind -> kind == Kind.QUEUE || kind == Kind.REPEAT)
                    .keySet();
            answers.putAll(new AcquireBatch(table, connection, table.read(connection, LockTable.keys(rest)))
                    .answer(rest, queueing));
        }
        return requests.stream()
                .map(request -> answers.getOrDefault(request.claim().owner(), Answer.NONE))
                .toList();
    }

    private Map<String, Answer> answer(List<Claim> asking, Set<String> queueing) throws SQLException {
        reserve(asking);
        settle(asking);
        Predicate<Claim> waits = claim -> !isAnswered(claim) && queueing.contains(claim.owner());
        table.deleteWaiterRows(
                connection,
                filter(
                        asking,
                        claim -> !waits.test(claim) && seen.waiterRowOf(claim).isPresent()));
        queue(filter(asking, waits));
        filter(asking, claim -> !isAnswered(claim)).forEach(claim -> refuse(claim, false));
        return answerByOwner;
    }

    private void reserve(List<Claim> asking) throws SQLException {
        List<Claim> due = new ArrayList<>();
        asking.stream()
                .filter(claim -> seen.holderRowOf(claim).isEmpty())
                .collect(Collectors.groupingBy(Claim::key))
                .forEach((key, rivals) -> due.addAll(seen.of(key).nextToReserve(rivals)));
        if (!due.isEmpty()) {
            deleteExpiredHolders(due);
            table.insert(connection, due, false, seen.now(), seen.now() + RESERVATION_MILLIS);
            seen = table.read(connection, LockTable.keys(asking));
            if (due.stream().anyMatch(this::isMissing)
                    && table.reads().recheck(connection, same -> LockTrial.readOwnWrite(table, same))) {
                seen = table.read(connection, LockTable.keys(asking));
            }
        }
    }

    /** Only another exclusive holder keeps a reservation out. Either that has just left, or the read was stale. */
    private boolean isMissing(Claim claim) {
        KeyRows rows = seen.of(claim.key());
        return rows.holderRowOf(claim).isEmpty()
                && (claim.shares() || rows.holders().isEmpty());
    }

    /** Grants or withdraws every holder row that these claims have. */
    private void settle(List<Claim> asking) throws SQLException {
        List<Claim> open =
                filter(asking, claim -> seen.of(claim.key()).holderRowOf(claim).isPresent());
        for (int pass = 0; ; pass++) {
            grant(filter(open, this::mayEnter));
            boolean mayRetry = pass < PAUSE_MILLIS.length;
            Map<Boolean, List<Claim>> stays = open.stream()
                    .filter(claim -> !isAnswered(claim))
                    .collect(Collectors.partitioningBy(claim -> mayRetry && waitsForLosersToWithdraw(claim)));
            table.withdraw(connection, stays.getOrDefault(false, List.of()));
            open = stays.getOrDefault(true, List.of());
            if (open.isEmpty()) {
                return;
            }
            deleteExpiredHolders(open);
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(PAUSE_MILLIS[pass]));
            seen = table.read(connection, LockTable.keys(asking));
        }
    }

    /** A row that is already granted needs no new check of the limits: every later claim has counted it. */
    private boolean mayEnter(Claim claim) {
        return seen.holderRowOf(claim)
                .filter(lockRow -> lockRow.isGranted()
                        ? !lockRow.isRevoked()
                        : seen.of(claim.key()).fit())
                .isPresent();
    }

    private boolean waitsForLosersToWithdraw(Claim claim) {
        return !mayEnter(claim)
                && seen.holderRowOf(claim)
                        .filter(lockRow ->
                                !lockRow.isRevoked() && seen.of(claim.key()).wins(lockRow))
                        .isPresent();
    }

    private void deleteExpiredHolders(List<Claim> claims) throws SQLException {
        table.deleteExpiredHolders(
                connection,
                LockTable.keys(filter(claims, claim -> seen.of(claim.key()).hasExpiredHolder())),
                seen.now());
    }

    private void grant(List<Claim> reserved) throws SQLException {
        if (reserved.isEmpty()) {
            return;
        }
        // The clock keeps tokens rising even if the tables are lost.
        long fresh = Math.max(seen.fence() + 1, seen.now() * 1000);
        table.raiseFence(connection, fresh);
        for (Claim claim : table.grant(connection, reserved, seen, fresh)) {
            LockRow lockRow = seen.holderRowOf(claim).orElseThrow();
            answerByOwner.put(claim.owner(), Answer.granted(lockRow.isGranted() ? lockRow.token() : fresh));
        }
    }

    private void queue(List<Claim> waiting) throws SQLException {
        long until = seen.now() + WAITER_ROW_MILLIS;
        table.insert(
                connection, filter(waiting, claim -> seen.waiterRowOf(claim).isEmpty()), true, seen.now(), until);
        table.extendWaiterRows(
                connection,
                filter(
                        waiting,
                        claim -> seen.waiterRowOf(claim)
                                .filter(place -> place.expiresAt() - seen.now() < EXTEND_WAITER_ROW_BELOW_MILLIS)
                                .isPresent()),
                until);
        waiting.forEach(claim -> refuse(claim, true));
    }

    private void refuse(Claim claim, boolean waits) {
        KeyRows rows = seen.of(claim.key());
        String holder = rows.holders().stream()
                .map(LockRow::owner)
                .filter(owner -> !owner.equals(claim.owner()))
                .findFirst()
                .orElse(null);
        double turns = rows.turnsAheadOf(claim);
        long pauseMillis = waits ? PollPause.millisFor(claim, turns, rows, seen.now()) : 0;
        answerByOwner.put(claim.owner(), new Answer(0, pauseMillis, new Taken(holder, (int) turns)));
    }

    private boolean isAnswered(Claim claim) {
        return answerByOwner.containsKey(claim.owner());
    }

    /** If one owner asks twice, the longer lease is used, because that satisfies both requests. */
    private static Map<String, Claim> byOwner(List<Request> requests, Predicate<Kind> wanted) {
        return requests.stream()
                .filter(request -> wanted.test(request.kind()))
                .map(Request::claim)
                .collect(Collectors.toMap(Claim::owner, claim -> claim, LONGER, LinkedHashMap::new));
    }

    private static List<Claim> filter(Collection<Claim> claims, Predicate<Claim> wanted) {
        return claims.stream().filter(wanted).toList();
    }

    enum Kind {
        TRY,
        QUEUE,
        /** As {@link #QUEUE}, for a claim that has asked before. */
        REPEAT,
        RELEASE
    }

    record Request(Claim claim, Kind kind) {}

    /** The token if the lock was granted, or else 0 and how soon a waiter should ask again. */
    record Answer(long token, long pauseMillis, Taken refusal) {

        static final Answer NONE = granted(0);

        static Answer granted(long token) {
            return new Answer(token, 0, new Taken());
        }
    }
}
