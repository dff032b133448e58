package io.lockonce.lock.local;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.KeyPage;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.LockState;
import io.lockonce.lock.spi.Renewal;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;

/** The backend named {@code local}. It excludes only threads of this JVM: use it for tests or a single instance. */
public final class LocalLockBackend implements LockBackend {

    private final MemoryStore store;
    private final List<BackendListener> listeners;

    /** Creates a backend with an empty store of its own. */
    public LocalLockBackend() {
        this(new MemoryStore(), new CopyOnWriteArrayList<>());
    }

    private LocalLockBackend(MemoryStore store, List<BackendListener> listeners) {
        this.store = store;
        this.listeners = listeners;
    }

    /** Returns a backend on the same store, for a second engine that stands for another JVM. */
    public LocalLockBackend peer() {
        return new LocalLockBackend(store, listeners);
    }

    /** Returns how many keys are held or awaited. */
    public int size() {
        return store.size();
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
    public CompletionStage<AcquireOutcome> acquire(Claim claim, boolean queue) {
        return completedFuture(store.acquire(claim, queue));
    }

    @Override
    public CompletionStage<List<Renewal>> renew(List<Claim> claims) {
        return completedFuture(claims.stream().map(store::renew).toList());
    }

    @Override
    public CompletionStage<Void> release(Claim claim) {
        if (store.release(claim)) {
            listeners.forEach(listener -> listener.wake(claim.key()));
        }
        return completedFuture(null);
    }

    @Override
    public CompletionStage<LockState> inspect(String key) {
        return completedFuture(store.inspect(key));
    }

    @Override
    public CompletionStage<KeyPage> list(String cursor, int size) {
        List<String> keys = store.keysAfter(cursor, size);
        return completedFuture(new KeyPage(keys, keys.size() < size ? null : keys.get(size - 1)));
    }

    @Override
    public CompletionStage<Boolean> revoke(String key, String owner) {
        return completedFuture(store.revoke(key, owner));
    }

    @Override
    public Set<Ability> abilities() {
        return Set.of(Ability.SHARING, Ability.MIN_HOLD, Ability.ADMINISTRATION);
    }

    @Override
    public void close() {}
}
