package io.lockonce.test.spring;

import io.lockonce.lock.local.LocalLockBackend;
import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.KeyPage;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.LockState;
import io.lockonce.lock.spi.Renewal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Replaces the backend of one name, and remembers which of the application's claims it has granted. */
final class TestBackend implements LockBackend {

    private final String name;
    private final LocalLockBackend store = new LocalLockBackend();
    private final Map<String, Granted> granted = new ConcurrentHashMap<>();

    /** Keys that the application is not granted, each with whether it has asked since. */
    private final Map<String, Boolean> barred = new ConcurrentHashMap<>();

    private volatile @Nullable BackendListener engine;

    TestBackend(String name) {
        this.name = name;
    }

    /** Returns the same store as another JVM sees it. */
    LockBackend peer() {
        return store.peer();
    }

    boolean isInUse() {
        return engine != null;
    }

    /** Returns the application's claims that hold their locks. */
    List<Claim> holders() {
        return granted.values().stream().map(Granted::claim).filter(this::holds).toList();
    }

    /** Tells the holder first, so that nobody enters before it knows. */
    void lose(Claim claim) {
        Objects.requireNonNull(engine).lost(claim, "the test took it away");
        release(claim);
    }

    /** From now on the key is refused, as if a rival were always ahead. */
    void bar(String key) {
        barred.putIfAbsent(key, false);
    }

    boolean hasRefused(String key) {
        return barred.getOrDefault(key, false);
    }

    void unbar(String key) {
        BackendListener listener = engine;
        if (barred.remove(key) != null && listener != null) {
            listener.wake(key);
        }
    }

    void endMinimumHolds() {
        granted.values().stream().filter(Granted::minHold).forEach(kept -> lose(kept.claim()));
    }

    private boolean holds(Claim claim) {
        return store.inspect(claim.key()).toCompletableFuture().join().holders().contains(claim.owner());
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public CompletionStage<Void> start(BackendListener listener) {
        engine = listener;
        return store.start(listener);
    }

    @Override
    public CompletionStage<AcquireOutcome> acquire(Claim claim, boolean queue) {
        if (barred.replace(claim.key(), true) != null) {
            return CompletableFuture.completedFuture(new AcquireOutcome.Taken());
        }
        return store.acquire(claim, queue).thenApply(outcome -> {
            if (outcome instanceof AcquireOutcome.Granted) {
                granted.put(claim.owner(), new Granted(claim, System.nanoTime(), false));
            }
            return outcome;
        });
    }

    @Override
    public CompletionStage<List<Renewal>> renew(List<Claim> claims) {
        claims.forEach(claim -> granted.computeIfPresent(claim.owner(), (owner, before) -> before.renewedAs(claim)));
        return store.renew(claims);
    }

    @Override
    public CompletionStage<Void> release(Claim claim) {
        granted.remove(claim.owner());
        return store.release(claim);
    }

    @Override
    public CompletionStage<LockState> inspect(String key) {
        return store.inspect(key);
    }

    @Override
    public CompletionStage<KeyPage> list(String cursor, int size) {
        return store.list(cursor, size);
    }

    @Override
    public CompletionStage<Boolean> revoke(String key, String owner) {
        return store.revoke(key, owner);
    }

    @Override
    public Set<Ability> abilities() {
        return store.abilities();
    }

    /** After a hand-off, the claim would still name the earlier thread, and {@link TestLocks} reads that name. */
    @Override
    public boolean allowsHandOff() {
        return false;
    }

    @Override
    public void close() {
        store.close();
    }

    private record Granted(Claim claim, long at, boolean minHold) {

        /**
         * Recognizes a minimum hold, which the engine does not release but renews for the time that is left. A routine
         * renewal asks for the claim's whole lease, and comes only after a third of it has passed.
         */
        Granted renewedAs(Claim renewal) {
            boolean routine = renewal.lease().equals(claim.lease())
                    && System.nanoTime() - at > claim.lease().toNanos() / 4;
            return routine ? this : new Granted(claim, at, true);
        }
    }
}
