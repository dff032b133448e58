package io.lockonce.lock.jdbc;

import io.lockonce.lock.spi.Claim;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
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
import org.jspecify.annotations.Nullable;

/**
 * Answers many acquires and releases with a few statements. Any step can be repeated.
 *
 * <p>A claim reserves a holder row, reads the key's rows, and enters only if all holder rows fit. Of any claims that
 * hold together, the last to read saw the holder rows of all the others, so no limit is exceeded. The queue is only
 * read beforehand, so a newcomer can now and then get past it. A reservation is brief, and is all that an insert can
 * make if it arrives after its claim was cancelled. The token is chosen from the read that lets the claim in, so it
 * follows that of every holder which had to leave.
 */
final class AcquireBatch {

    private static final long RESERVATION_MILLIS = 3_000;
    private static final long PLACE_MILLIS = 3_000;
    private static final long PLACE_LEFT_MILLIS = 2_000;

    /** Between the reads of a race's winners. They are few, since the loser may be dead and other keys are waiting. */
    private static final long[] PAUSE_MILLIS = {0, 1, 2, 4, 8, 16, 32, 64, 128, 256};

    private static final BinaryOperator<Claim> LONGER = BinaryOperator.maxBy(Comparator.comparing(Claim::lease));

    private final LockTable table;
    private final Connection connection;
    private final Map<String, Answer> answerByOwner = new HashMap<>();
    private Snapshot seen;

    private AcquireBatch(LockTable table, Connection connection, Snapshot seen) {
        this.table = table;
        this.connection = connection;
        this.seen = seen;
    }

    /** Answers in the order asked. */
    static List<Answer> play(LockTable table, Connection connection, List<Move> moves) throws SQLException {
        Map<String, Claim> leaving = byOwner(moves, kind -> kind == Kind.LEAVE);
        List<Claim> asking = byOwner(moves, kind -> kind != Kind.LEAVE).values().stream()
                .filter(claim -> !leaving.containsKey(claim.owner()))
                .toList();
        table.delete(connection, List.copyOf(leaving.values()));
        Map<String, Answer> answers = asking.isEmpty()
                ? Map.of()
                : new AcquireBatch(table, connection, table.read(connection, LockTable.keys(asking)))
                        .answer(
                                asking,
                                byOwner(moves, kind -> kind == Kind.QUEUE).keySet());
        return moves.stream()
                .map(move -> answers.getOrDefault(move.claim().owner(), new Answer(0, 0, null)))
                .toList();
    }

    private Map<String, Answer> answer(List<Claim> asking, Set<String> queueing) throws SQLException {
        reserve(asking);
        settle(asking);
        Predicate<Claim> waits = claim -> !isAnswered(claim) && queueing.contains(claim.owner());
        table.deletePlaces(
                connection,
                those(asking, claim -> !waits.test(claim) && seen.placeOf(claim).isPresent()));
        queue(those(asking, waits));
        those(asking, claim -> !isAnswered(claim)).forEach(claim -> refuse(claim, 0));
        return answerByOwner;
    }

    private void reserve(List<Claim> asking) throws SQLException {
        List<Claim> due = new ArrayList<>();
        asking.stream()
                .filter(claim -> seen.holderRowOf(claim).isEmpty())
                .collect(Collectors.groupingBy(Claim::key))
                .forEach((key, rivals) -> due.addAll(seen.of(key).due(rivals)));
        if (!due.isEmpty()) {
            vacateFor(due);
            table.insert(connection, due, false, seen.now(), seen.now() + RESERVATION_MILLIS);
            seen = table.read(connection, LockTable.keys(asking));
        }
    }

    /** Grants or withdraws every holder row that these claims have. */
    private void settle(List<Claim> asking) throws SQLException {
        List<Claim> open =
                those(asking, claim -> seen.of(claim.key()).holderRowOf(claim).isPresent());
        for (int pass = 0; ; pass++) {
            grant(those(open, this::mayEnter));
            boolean patient = pass < PAUSE_MILLIS.length;
            Map<Boolean, List<Claim>> stays = open.stream()
                    .filter(claim -> !isAnswered(claim))
                    .collect(Collectors.partitioningBy(claim -> patient && awaitsLosers(claim)));
            table.withdraw(connection, stays.getOrDefault(false, List.of()));
            open = stays.getOrDefault(true, List.of());
            if (open.isEmpty()) {
                return;
            }
            vacateFor(open);
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(PAUSE_MILLIS[pass]));
            seen = table.read(connection, LockTable.keys(asking));
        }
    }

    /** A granted holder row has fitted before, and everyone who came later has counted it. */
    private boolean mayEnter(Claim claim) {
        return seen.holderRowOf(claim)
                .filter(lockRow -> lockRow.isGranted()
                        ? !lockRow.isRevoked()
                        : seen.of(claim.key()).fit())
                .isPresent();
    }

    private boolean awaitsLosers(Claim claim) {
        return !mayEnter(claim)
                && seen.holderRowOf(claim)
                        .filter(lockRow ->
                                !lockRow.isRevoked() && seen.of(claim.key()).wins(lockRow))
                        .isPresent();
    }

    private void vacateFor(List<Claim> claims) throws SQLException {
        table.vacate(
                connection,
                LockTable.keys(those(claims, claim -> seen.of(claim.key()).hasLapsedHolder())),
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
            answerByOwner.put(claim.owner(), new Answer(lockRow.isGranted() ? lockRow.token() : fresh, 0, null));
        }
    }

    private void queue(List<Claim> waiting) throws SQLException {
        long until = seen.now() + PLACE_MILLIS;
        table.insert(connection, those(waiting, claim -> seen.placeOf(claim).isEmpty()), true, seen.now(), until);
        table.keepPlaces(
                connection,
                those(
                        waiting,
                        claim -> seen.placeOf(claim)
                                .filter(place -> place.expiresAt() - seen.now() < PLACE_LEFT_MILLIS)
                                .isPresent()),
                until);
        for (Claim claim : waiting) {
            long arrivedAt = seen.placeOf(claim).map(LockRow::arrivedAt).orElse(seen.now());
            refuse(claim, seen.now() - arrivedAt);
        }
    }

    private void refuse(Claim claim, long waitedMillis) {
        String holder = seen.of(claim.key()).holders().stream()
                .map(LockRow::owner)
                .filter(owner -> !owner.equals(claim.owner()))
                .findFirst()
                .orElse(null);
        answerByOwner.put(claim.owner(), new Answer(0, waitedMillis, holder));
    }

    private boolean isAnswered(Claim claim) {
        return answerByOwner.containsKey(claim.owner());
    }

    /** An owner that asks twice gets the longer lease, which makes both answers true. */
    private static Map<String, Claim> byOwner(List<Move> moves, Predicate<Kind> wanted) {
        return moves.stream()
                .filter(move -> wanted.test(move.kind()))
                .map(Move::claim)
                .collect(Collectors.toMap(Claim::owner, claim -> claim, LONGER, LinkedHashMap::new));
    }

    private static List<Claim> those(List<Claim> claims, Predicate<Claim> wanted) {
        return claims.stream().filter(wanted).toList();
    }

    enum Kind {
        TRY,
        QUEUE,
        LEAVE
    }

    record Move(Claim claim, Kind kind) {}

    /** The token if the lock was granted, or else 0 and how long the claim has waited. */
    record Answer(long token, long waitedMillis, @Nullable String holder) {}
}
