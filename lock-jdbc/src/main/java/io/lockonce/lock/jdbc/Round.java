package io.lockonce.lock.jdbc;

import io.lockonce.lock.spi.Claim;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Answers many acquires and releases with a few statements. Any step can be repeated.
 *
 * <p>The primary key on the holder's seat is what excludes. The queue is only read beforehand, so a newcomer can now
 * and then get past it. A seat is first reserved, briefly, which is all that an insert can do if it arrives after its
 * claim was cancelled. Its token is chosen only then, so it follows that of every earlier holder.
 */
final class Round {

    private static final long RESERVATION_MILLIS = 3_000;
    private static final long PLACE_MILLIS = 3_000;
    private static final long PLACE_LEFT_MILLIS = 2_000;

    private final LockTable table;
    private final Connection connection;
    private final Map<Claim, Answer> answers = new HashMap<>();

    private Round(LockTable table, Connection connection) {
        this.table = table;
        this.connection = connection;
    }

    /** Answers in the order asked. */
    static List<Answer> play(LockTable table, Connection connection, List<Move> moves) throws SQLException {
        Set<Claim> leaving = claims(moves, kind -> kind == Kind.LEAVE);
        Set<Claim> asking = claims(moves, kind -> kind != Kind.LEAVE);
        asking.removeAll(leaving);
        table.delete(connection, List.copyOf(leaving));
        Round round = new Round(table, connection);
        if (!asking.isEmpty()) {
            round.answer(List.copyOf(asking), claims(moves, kind -> kind == Kind.QUEUE));
        }
        return moves.stream()
                .map(move -> round.answers.getOrDefault(move.claim(), new Answer(0, 0)))
                .toList();
    }

    private void answer(List<Claim> asking, Set<Claim> queueing) throws SQLException {
        Snapshot seen = reserve(asking, table.read(connection, LockTable.keys(asking)));
        grant(those(asking, claim -> seen.heldBy(claim).isPresent()), seen);
        table.deletePlaces(
                connection,
                those(
                        asking,
                        claim -> answers.containsKey(claim)
                                && seen.placeOf(claim).isPresent()));
        List<Claim> waiting = those(asking, claim -> !answers.containsKey(claim) && queueing.contains(claim));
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
        waiting.forEach(claim -> answers.put(
                claim,
                new Answer(
                        0,
                        seen.placeOf(claim)
                                .map(place -> seen.now() - place.arrivedAt())
                                .orElse(0L))));
    }

    private Snapshot reserve(List<Claim> asking, Snapshot seen) throws SQLException {
        List<Claim> due = those(asking, seen::isTurnOf);
        if (due.isEmpty()) {
            return seen;
        }
        table.vacate(
                connection,
                LockTable.keys(those(due, claim -> seen.all(claim.key()).anyMatch(seat -> !seat.waits()))),
                seen.now());
        table.insert(connection, due, false, seen.now(), seen.now() + RESERVATION_MILLIS);
        return table.read(connection, LockTable.keys(asking));
    }

    private void grant(List<Claim> seated, Snapshot seen) throws SQLException {
        if (seated.isEmpty()) {
            return;
        }
        // The clock keeps tokens rising even if the tables are lost.
        long fresh = Math.max(seen.fence() + 1, seen.now() * 1000);
        table.raiseFence(connection, fresh);
        for (Claim claim : table.extend(connection, seated, fresh)) {
            long earlier = seen.heldBy(claim).orElseThrow().token();
            answers.put(claim, new Answer(earlier > 0 ? earlier : fresh, 0));
        }
    }

    private static Set<Claim> claims(List<Move> moves, Predicate<Kind> wanted) {
        return moves.stream()
                .filter(move -> wanted.test(move.kind()))
                .map(Move::claim)
                .collect(Collectors.toCollection(LinkedHashSet::new));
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
    record Answer(long token, long waitedMillis) {}
}
