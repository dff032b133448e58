package io.lockonce.lock.local;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.lockonce.internal.Limits;
import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.KeyPage;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.LockState;
import io.lockonce.lock.spi.Renewal;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The backend named {@code local}. It excludes only threads of this JVM: use it for tests or a single instance. */
public final class LocalLockBackend implements LockBackend {

    private static final long WAITER_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final List<BackendListener> listeners = new CopyOnWriteArrayList<>();

    /** Locks with leases and a queue, as a server would keep them. */
    private final Map<String, Entry> entries = new HashMap<>();

    /** Starts from the clock, so that tokens also rise across restarts of the JVM. */
    private long lastToken = TimeUnit.MILLISECONDS.toMicros(System.currentTimeMillis());

    /** Creates a backend with an empty store of its own. */
    public LocalLockBackend() {}

    /** Returns a backend on the same store, for a second engine that stands for another JVM. */
    public LocalLockBackend peer() {
        // It keeps nothing for one engine alone, and closing it does nothing.
        return this;
    }

    /** Returns how many keys are held or awaited. */
    public synchronized int size() {
        List.copyOf(entries.keySet()).forEach(this::live);
        return entries.size();
    }

    @Override
    public String name() {
        return "local";
    }

    @Override
    public CompletionStage<Void> start(BackendListener listener) {
        listeners.add(listener);
        return completedFuture(null);
    }

    @Override
    public synchronized CompletionStage<AcquireOutcome> acquire(Claim claim, boolean queue) {
        Entry entry = Objects.requireNonNullElseGet(live(claim.key()), Entry::new);
        entries.put(claim.key(), entry);
        StoredClaim stored = entry.holders.get(claim.owner());
        if (stored != null || entry.admits(claim)) {
            long token = stored != null ? stored.token() : ++lastToken;
            entry.waiters.remove(claim.owner());
            entry.hold(claim, token);
            return completedFuture(new AcquireOutcome.Granted(token, claim.lease()));
        }
        if (queue) {
            entry.waiters.compute(claim.owner(), (owner, place) -> StoredClaim.after(place, claim, 0, WAITER_NANOS));
        }
        return completedFuture(new AcquireOutcome.Taken(
                entry.holders.keySet().stream().findFirst().orElse(null)));
    }

    @Override
    public CompletionStage<List<Renewal>> renew(List<Claim> claims) {
        return completedFuture(claims.stream().map(this::extend).toList());
    }

    @Override
    public CompletionStage<Void> release(Claim claim) {
        if (remove(claim)) {
            listeners.forEach(listener -> listener.wake(claim.key()));
        }
        return completedFuture(null);
    }

    @Override
    public synchronized CompletionStage<LockState> inspect(String key) {
        Entry entry = Objects.requireNonNullElseGet(live(key), Entry::new);
        Map<String, StoredClaim> claims = new HashMap<>(entry.waiters);
        claims.putAll(entry.holders);
        return completedFuture(new LockState(
                List.copyOf(entry.holders.keySet()),
                List.copyOf(entry.waiters.keySet()),
                claims.entrySet().stream()
                        .collect(Collectors.toMap(
                                Map.Entry::getKey, stored -> stored.getValue().since())),
                claims.entrySet().stream()
                        .filter(stored -> stored.getValue().revoked())
                        .map(Map.Entry::getKey)
                        .collect(Collectors.toSet())));
    }

    @Override
    public synchronized CompletionStage<KeyPage> list(String cursor, int size) {
        List<String> keys = entries.keySet().stream()
                .filter(key -> key.compareTo(cursor) > 0)
                .sorted()
                .limit(size)
                .toList();
        return completedFuture(new KeyPage(keys, keys.size() < size ? null : keys.get(size - 1)));
    }

    @Override
    public synchronized CompletionStage<Boolean> revoke(String key, String owner) {
        Entry entry = live(key);
        StoredClaim stored = entry == null ? null : entry.holders.get(owner);
        if (entry == null || stored == null) {
            return completedFuture(false);
        }
        entry.holders.put(
                owner, new StoredClaim(stored.limit(), stored.token(), stored.expiry(), stored.since(), true));
        return completedFuture(true);
    }

    @Override
    public Set<Ability> abilities() {
        return Set.of(Ability.SHARING, Ability.MIN_HOLD, Ability.ADMINISTRATION);
    }

    @Override
    public void close() {}

    private synchronized Renewal extend(Claim claim) {
        Entry entry = entries.get(claim.key());
        StoredClaim stored = entry == null ? null : entry.holders.get(claim.owner());
        if (entry == null || stored == null || stored.revoked() || stored.hasLapsed(System.nanoTime())) {
            return new Renewal.Gone();
        }
        entry.hold(claim, stored.token());
        return new Renewal.Extended(claim.lease());
    }

    /** Returns whether anyone waits. */
    private synchronized boolean remove(Claim claim) {
        Entry entry = entries.get(claim.key());
        if (entry != null) {
            entry.waiters.remove(claim.owner());
            entry.holders.remove(claim.owner());
        }
        entry = live(claim.key());
        return entry != null && !entry.waiters.isEmpty();
    }

    /** Returns the key's entry without what has lapsed, dropping it if nothing is left. */
    private @Nullable Entry live(String key) {
        return entries.computeIfPresent(key, (same, entry) -> {
            long now = System.nanoTime();
            entry.waiters.values().removeIf(stored -> stored.hasLapsed(now));
            entry.holders.values().removeIf(stored -> stored.hasLapsed(now));
            return entry.holders.isEmpty() && entry.waiters.isEmpty() ? null : entry;
        });
    }

    private record StoredClaim(int limit, long token, long expiry, Instant since, boolean revoked) {

        static StoredClaim after(@Nullable StoredClaim earlier, Claim claim, long token, long nanos) {
            return new StoredClaim(
                    claim.limit(),
                    token,
                    System.nanoTime() + nanos,
                    earlier == null ? Instant.now() : earlier.since(),
                    earlier != null && earlier.revoked());
        }

        boolean hasLapsed(long now) {
            return now - expiry >= 0;
        }
    }

    private static final class Entry {

        final Map<String, StoredClaim> holders = new LinkedHashMap<>(2);
        final Map<String, StoredClaim> waiters = new LinkedHashMap<>(2);

        boolean admits(Claim claim) {
            Stream<StoredClaim> ahead = waiters.entrySet().stream()
                    .takeWhile(waiter -> !waiter.getKey().equals(claim.owner()))
                    .map(Map.Entry::getValue);
            int[] limits = IntStream.concat(
                            Stream.concat(holders.values().stream(), ahead).mapToInt(StoredClaim::limit),
                            IntStream.of(claim.limit()))
                    .toArray();
            return Limits.fitting(IntStream.of(limits)) == limits.length;
        }

        void hold(Claim claim, long token) {
            holders.compute(
                    claim.owner(),
                    (owner, stored) -> StoredClaim.after(
                            stored, claim, token, claim.lease().toNanos()));
        }
    }
}
