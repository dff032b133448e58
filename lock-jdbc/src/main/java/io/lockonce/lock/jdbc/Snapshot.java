package io.lockonce.lock.jdbc;

import io.lockonce.lock.spi.Claim;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What one query saw.
 *
 * @param now the database's time in milliseconds
 * @param fence the last token given, for any key
 * @param seats for each key, its rows in the order of their arrival
 */
record Snapshot(long now, long fence, Map<String, List<Seat>> seats) {

    Stream<Seat> all(String key) {
        return seats.getOrDefault(key, List.of()).stream();
    }

    List<Seat> holders(String key) {
        return all(key).filter(seat -> !seat.waits() && isLive(seat)).toList();
    }

    List<Seat> waiters(String key) {
        return all(key).filter(seat -> seat.waits() && isLive(seat)).toList();
    }

    /** Returns the claim's row if it is the only holder. */
    Optional<Seat> heldBy(Claim claim) {
        List<Seat> holders = holders(claim.key());
        return holders.stream()
                .filter(seat -> holders.size() == 1 && seat.owner().equals(claim.owner()))
                .findFirst();
    }

    /** Returns the claim's place in the queue, even if it has lapsed. */
    Optional<Seat> placeOf(Claim claim) {
        return all(claim.key())
                .filter(seat -> seat.waits() && seat.owner().equals(claim.owner()))
                .findFirst();
    }

    boolean isTurnOf(Claim claim) {
        return holders(claim.key()).isEmpty()
                && waiters(claim.key()).stream()
                        .limit(1)
                        .allMatch(first -> first.owner().equals(claim.owner()));
    }

    boolean isLive(Seat seat) {
        return seat.expiresAt() > now;
    }
}
