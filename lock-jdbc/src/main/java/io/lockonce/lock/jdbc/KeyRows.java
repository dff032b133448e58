package io.lockonce.lock.jdbc;

import io.lockonce.internal.Limits;
import io.lockonce.lock.spi.Claim;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The rows of one key at one moment, and which claims they allow to hold the lock. */
final class KeyRows {

    /** Every JVM ranks rows alike, so the first reservation is never withdrawn in favour of another. */
    private static final Comparator<LockRow> RANK = Comparator.comparing((LockRow lockRow) -> !lockRow.isGranted())
            .thenComparingLong(LockRow::arrivedAt)
            .thenComparing(LockRow::owner);

    private final Map<String, LockRow> holderRows = new HashMap<>();
    private final Map<String, LockRow> waiterRows = new HashMap<>();
    private final List<LockRow> holders;
    private final List<LockRow> waiters;
    private final int winners;
    private final boolean fit;
    private final boolean expired;

    KeyRows(List<LockRow> rows, long now) {
        rows.forEach(row -> (row.waits() ? waiterRows : holderRows).put(row.owner(), row));
        List<LockRow> reserved = rows.stream().filter(row -> !row.waits()).toList();
        holders = live(reserved.stream(), now);
        waiters = live(waiterRows.values().stream(), now);
        winners = Limits.fitting(limits(holders));
        fit = Limits.fitting(limits(reserved)) == reserved.size();
        expired = holders.size() < reserved.size();
    }

    /** Returns the live rows that are granted, and then those that are reserved. */
    List<LockRow> holders() {
        return holders;
    }

    /** Returns the live waiter rows, next in line first. */
    List<LockRow> waiters() {
        return waiters;
    }

    /** Returns the claim's row among the holders, even if it has expired. */
    Optional<LockRow> holderRowOf(Claim claim) {
        return Optional.ofNullable(holderRows.get(claim.owner()));
    }

    Optional<LockRow> waiterRowOf(Claim claim) {
        return Optional.ofNullable(waiterRows.get(claim.owner()));
    }

    /** Tells whether all holder rows keep to their limits. Expired rows count, because a renewal may be in flight. */
    boolean fit() {
        return fit;
    }

    boolean hasExpiredHolder() {
        return expired;
    }

    /** Tells whether this live holder row stays when those that exceed a limit are withdrawn. */
    boolean wins(LockRow lockRow) {
        return RANK.compare(lockRow, holders.get(winners - 1)) <= 0;
    }

    /** Of these claims, which have no live holder row, returns the ones that may reserve one now. */
    List<Claim> nextToReserve(List<Claim> asking) {
        Map<String, Integer> inside = new HashMap<>();
        holders.forEach(lockRow -> inside.put(lockRow.owner(), lockRow.limit()));
        List<Claim> nextToReserve = new ArrayList<>();
        for (Claim claim : asking) {
            IntStream ahead = aheadOf(claim)
                    .filter(place -> !inside.containsKey(place.owner()))
                    .mapToInt(LockRow::limit);
            IntStream others = IntStream.concat(inside.values().stream().mapToInt(Integer::intValue), ahead);
            if (Limits.haveRoomFor(others, claim.limit())) {
                inside.put(claim.owner(), claim.limit());
                nextToReserve.add(claim);
            }
        }
        return nextToReserve;
    }

    /** Returns how many times the lock must change hands for the waiters ahead of the claim to have had it. */
    double turnsAheadOf(Claim claim) {
        return Limits.turns(aheadOf(claim).mapToInt(LockRow::limit));
    }

    double turnsOfAllWaiters() {
        return Limits.turns(limits(waiters));
    }

    private Stream<LockRow> aheadOf(Claim claim) {
        return waiters.stream().takeWhile(place -> !place.owner().equals(claim.owner()));
    }

    private static List<LockRow> live(Stream<LockRow> rows, long now) {
        return rows.filter(row -> row.expiresAt() > now).sorted(RANK).toList();
    }

    private static IntStream limits(List<LockRow> rows) {
        return rows.stream().mapToInt(LockRow::limit);
    }
}
