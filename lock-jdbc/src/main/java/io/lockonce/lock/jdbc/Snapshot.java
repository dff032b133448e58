package io.lockonce.lock.jdbc;

import io.lockonce.lock.spi.Claim;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What one query saw.
 *
 * @param now the database's time in milliseconds
 * @param fence the last token given, for any key
 * @param rows for each key that has any
 */
record Snapshot(long now, long fence, Map<String, KeyRows> rows) {

    KeyRows of(String key) {
        KeyRows found = rows.get(key);
        return found != null ? found : new KeyRows(List.of(), now);
    }

    /** Returns the claim's row among the holders, granted or reserved, unless it has lapsed. */
    Optional<Seat> seatOf(Claim claim) {
        return of(claim.key()).seatOf(claim).filter(seat -> seat.expiresAt() > now);
    }

    /** Returns the claim's place in the queue, even if it has lapsed. */
    Optional<Seat> placeOf(Claim claim) {
        return of(claim.key()).placeOf(claim);
    }

    boolean hasGranted(Claim claim) {
        return seatOf(claim).filter(Seat::isGranted).isPresent();
    }
}
