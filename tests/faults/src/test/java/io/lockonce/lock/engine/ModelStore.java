package io.lockonce.lock.engine;

import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.Renewal;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/** A correct store in simulated time, so that whatever goes wrong is the engine's doing. */
final class ModelStore {

    private static final long PLACE_NANOS = World.millis(2_000);

    /** Each is told of a key that may have become free. */
    final List<Consumer<String>> listeners = new ArrayList<>();

    private final World world;
    private final Map<String, List<Entry>> keys = new TreeMap<>();
    private final Set<String> cancelled = new HashSet<>();
    private long lastToken;

    /** A holder's entry, or a waiter's while it has no token. */
    private static final class Entry {
        Claim claim;
        long token;
        long expiry;
    }

    ModelStore(World world) {
        this.world = world;
    }

    AcquireOutcome acquire(Claim claim, boolean queue) {
        return acquire(claim, queue, () -> ++lastToken);
    }

    AcquireOutcome acquire(Claim claim, boolean queue, LongSupplier nextToken) {
        if (cancelled.contains(claim.owner())) {
            return new AcquireOutcome.Taken();
        }
        List<Entry> keyEntries = live(claim.key());
        Entry own = find(claim).orElseGet(() -> {
            Entry fresh = new Entry();
            fresh.claim = claim;
            keyEntries.add(fresh);
            return fresh;
        });
        List<Entry> rivals = keyEntries.stream()
                .filter(entry -> entry.token > 0 || keyEntries.indexOf(entry) <= keyEntries.indexOf(own))
                .toList();
        if (own.token == 0 && rivals.stream().allMatch(entry -> entry.claim.limit() >= rivals.size())) {
            own.token = nextToken.getAsLong();
        }
        own.expiry = world.now() + (own.token > 0 ? claim.lease().toNanos() : queue ? PLACE_NANOS : 0);
        return own.token > 0 ? new AcquireOutcome.Granted(own.token, claim.lease()) : new AcquireOutcome.Taken();
    }

    Renewal renew(Claim claim) {
        Optional<Entry> own = find(claim).filter(entry -> entry.token > 0);
        own.ifPresent(entry -> entry.expiry = world.now() + claim.lease().toNanos());
        return own.isPresent() ? new Renewal.Extended(claim.lease()) : new Renewal.Gone();
    }

    void release(Claim claim, boolean forGood, boolean checkOwner) {
        if (forGood) {
            cancelled.add(claim.owner());
        }
        boolean gone = find(claim).isEmpty();
        live(claim.key())
                .removeIf(
                        entry -> entry.claim.owner().equals(claim.owner()) || (!checkOwner && gone && entry.token > 0));
        listeners.forEach(listener -> listener.accept(claim.key()));
    }

    /** Extends the claim's lock, or puts it back if it may return and no later holder is in its way. */
    boolean restore(Claim claim, long token, boolean mayReturn) {
        List<Entry> keyEntries = live(claim.key());
        List<Entry> holders =
                keyEntries.stream().filter(entry -> entry.token > 0).toList();
        Optional<Entry> own = find(claim).filter(holders::contains);
        boolean joins = claim.shares() && holders.stream().allMatch(entry -> entry.claim.shares());
        boolean fits = joins || holders.stream().allMatch(entry -> entry.token < token);
        if (own.isEmpty() && !(mayReturn && fits && !cancelled.contains(claim.owner()))) {
            return false;
        }
        Entry restored = new Entry();
        restored.claim = claim;
        restored.token = token;
        restored.expiry = Math.max(
                world.now() + claim.lease().toNanos(),
                own.map(entry -> entry.expiry).orElse(0L));
        keyEntries.removeIf(entry -> entry.claim.owner().equals(claim.owner()) || (!joins && entry.token > 0));
        keyEntries.add(restored);
        return true;
    }

    /** Returns any holder of the key, or null. */
    String holderOf(String key) {
        return live(key).stream()
                .filter(entry -> entry.token > 0)
                .map(entry -> entry.claim.owner())
                .findFirst()
                .orElse(null);
    }

    void clear() {
        keys.clear();
        cancelled.clear();
    }

    List<String> entries() {
        return keys.keySet().stream()
                .flatMap(key -> live(key).stream())
                .map(entry -> entry.claim.toString())
                .toList();
    }

    private Optional<Entry> find(Claim claim) {
        return live(claim.key()).stream()
                .filter(entry -> entry.claim.owner().equals(claim.owner()))
                .findFirst();
    }

    private List<Entry> live(String key) {
        List<Entry> keyEntries = keys.computeIfAbsent(key, first -> new ArrayList<>());
        keyEntries.removeIf(entry -> entry.expiry <= world.now());
        return keyEntries;
    }
}
