package io.lockonce.lock.jdbc;

import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockState;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The result of one query of the lock table.
 *
 * @param now the database's time in milliseconds
 * @param fence the last token given, for any key
 * @param rows for each key that has any
 */
record TableSnapshot(long now, long fence, Map<String, KeyRows> rows) {

    KeyRows of(String key) {
        KeyRows found = rows.get(key);
        return found != null ? found : new KeyRows(List.of(), now);
    }

    /** Returns the claim's row among the holders, granted or reserved, unless it has expired. */
    Optional<LockRow> holderRowOf(Claim claim) {
        return of(claim.key()).holderRowOf(claim).filter(lockRow -> lockRow.expiresAt() > now);
    }

    /** Returns the claim's waiter row, even if it has expired. */
    Optional<LockRow> waiterRowOf(Claim claim) {
        return of(claim.key()).waiterRowOf(claim);
    }

    /** Tells whether the claim may go on holding. */
    boolean hasGranted(Claim claim) {
        return holderRowOf(claim).filter(lockRow -> lockRow.token() > 0).isPresent();
    }

    LockState state(String key) {
        List<LockRow> holders =
                of(key).holders().stream().filter(LockRow::isGranted).toList();
        Map<String, Instant> since = new LinkedHashMap<>();
        Stream.concat(holders.stream(), of(key).waiters().stream())
                .forEach(lockRow -> since.putIfAbsent(lockRow.owner(), Instant.ofEpochMilli(lockRow.arrivedAt())));
        List<String> owners = List.copyOf(since.keySet());
        return new LockState(
                owners.subList(0, holders.size()),
                owners.subList(holders.size(), owners.size()),
                since,
                holders.stream().filter(LockRow::isRevoked).map(LockRow::owner).collect(Collectors.toSet()));
    }
}
