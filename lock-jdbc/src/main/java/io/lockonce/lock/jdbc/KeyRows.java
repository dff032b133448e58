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

/** The rows of one key at one moment, and who may enter by them. */
final class KeyRows {

    /** Every JVM ranks rows alike, so the first reservation is never withdrawn in favour of another. */
    private static final Comparator<Seat> RANK = Comparator.comparing((Seat seat) -> !seat.isGranted())
            .thenComparingLong(Seat::arrivedAt)
            .thenComparing(Seat::owner);

    private final Map<String, Seat> seats = new HashMap<>();
    private final Map<String, Seat> places = new HashMap<>();
    private final List<Seat> holders;
    private final List<Seat> waiters;
    private final int winners;
    private final boolean fit;
    private final boolean lapsed;

    KeyRows(List<Seat> rows, long now) {
        rows.forEach(row -> (row.waits() ? places : seats).put(row.owner(), row));
        List<Seat> seated = rows.stream().filter(row -> !row.waits()).toList();
        holders = live(seated.stream(), now);
        waiters = live(places.values().stream(), now);
        winners = Limits.fitting(limits(holders));
        fit = Limits.fitting(limits(seated)) == seated.size();
        lapsed = holders.size() < seated.size();
    }

    /** Returns the live rows that are granted, and then those that are reserved. */
    List<Seat> holders() {
        return holders;
    }

    /** Returns the live places, next in line first. */
    List<Seat> waiters() {
        return waiters;
    }

    /** Returns the claim's row among the holders, even if it has lapsed. */
    Optional<Seat> seatOf(Claim claim) {
        return Optional.ofNullable(seats.get(claim.owner()));
    }

    Optional<Seat> placeOf(Claim claim) {
        return Optional.ofNullable(places.get(claim.owner()));
    }

    /** Tells whether all seats keep to their limits. Lapsed ones count, as a renewal of theirs may be committing. */
    boolean fit() {
        return fit;
    }

    boolean hasLapsedSeat() {
        return lapsed;
    }

    /** Tells whether this live seat stays when those that exceed a limit are withdrawn. */
    boolean wins(Seat seat) {
        return RANK.compare(seat, holders.get(winners - 1)) <= 0;
    }

    /** Returns those of these claims, which have no live seat, whose turn it is to reserve one. */
    List<Claim> due(List<Claim> asking) {
        Map<String, Integer> inside = new HashMap<>();
        holders.forEach(seat -> inside.put(seat.owner(), seat.limit()));
        List<Claim> due = new ArrayList<>();
        for (Claim claim : asking) {
            IntStream ahead = waiters.stream()
                    .takeWhile(place -> !place.owner().equals(claim.owner()))
                    .filter(place -> !inside.containsKey(place.owner()))
                    .mapToInt(Seat::limit);
            int[] limits = IntStream.concat(
                            inside.values().stream().mapToInt(Integer::intValue),
                            IntStream.concat(ahead, IntStream.of(claim.limit())))
                    .toArray();
            if (Limits.fitting(IntStream.of(limits)) == limits.length) {
                inside.put(claim.owner(), claim.limit());
                due.add(claim);
            }
        }
        return due;
    }

    private static List<Seat> live(Stream<Seat> rows, long now) {
        return rows.filter(row -> row.expiresAt() > now).sorted(RANK).toList();
    }

    private static IntStream limits(List<Seat> rows) {
        return rows.stream().mapToInt(Seat::limit);
    }
}
