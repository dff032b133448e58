package io.lockonce.lock.engine;

import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.Renewal;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** A correct store in simulated time, so that whatever goes wrong is the engine's doing. */
final class ModelStore {

    private static final long PLACE_NANOS = World.millis(2_000);

    final List<BackendListener> listeners = new ArrayList<>();

    private final World world;
    private final Map<String, List<Seat>> keys = new TreeMap<>();
    private final Set<String> cancelled = new HashSet<>();
    private long lastToken;

    /** A holder's, or a waiter's while it has no token. */
    private static final class Seat {
        Claim claim;
        long token;
        long expiry;
    }

    ModelStore(World world) {
        this.world = world;
    }

    AcquireOutcome acquire(Claim claim, boolean queue) {
        if (cancelled.contains(claim.owner())) {
            return new AcquireOutcome.Taken();
        }
        List<Seat> seats = live(claim.key());
        Seat own = find(claim).orElseGet(() -> {
            Seat fresh = new Seat();
            fresh.claim = claim;
            seats.add(fresh);
            return fresh;
        });
        List<Seat> rivals = seats.stream()
                .filter(seat -> seat.token > 0 || seats.indexOf(seat) <= seats.indexOf(own))
                .toList();
        if (own.token == 0 && rivals.stream().allMatch(seat -> seat.claim.limit() >= rivals.size())) {
            own.token = ++lastToken;
        }
        own.expiry = world.now() + (own.token > 0 ? claim.lease().toNanos() : queue ? PLACE_NANOS : 0);
        return own.token > 0 ? new AcquireOutcome.Granted(own.token, claim.lease()) : new AcquireOutcome.Taken();
    }

    Renewal renew(Claim claim) {
        Optional<Seat> own = find(claim).filter(seat -> seat.token > 0);
        own.ifPresent(seat -> seat.expiry = world.now() + claim.lease().toNanos());
        return own.isPresent() ? new Renewal.Extended(claim.lease()) : new Renewal.Gone();
    }

    void release(Claim claim, boolean forGood, boolean checkOwner) {
        if (forGood) {
            cancelled.add(claim.owner());
        }
        boolean gone = find(claim).isEmpty();
        live(claim.key())
                .removeIf(seat -> seat.claim.owner().equals(claim.owner()) || (!checkOwner && gone && seat.token > 0));
        listeners.forEach(listener -> listener.wake(claim.key()));
    }

    List<String> entries() {
        return keys.keySet().stream()
                .flatMap(key -> live(key).stream())
                .map(seat -> seat.claim.toString())
                .toList();
    }

    private Optional<Seat> find(Claim claim) {
        return live(claim.key()).stream()
                .filter(seat -> seat.claim.owner().equals(claim.owner()))
                .findFirst();
    }

    private List<Seat> live(String key) {
        List<Seat> seats = keys.computeIfAbsent(key, first -> new ArrayList<>());
        seats.removeIf(seat -> seat.expiry <= world.now());
        return seats;
    }
}
