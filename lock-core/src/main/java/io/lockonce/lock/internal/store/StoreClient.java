package io.lockonce.lock.internal.store;

import io.lockonce.internal.Scheduler;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockException.Reason;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.LockBackend;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One backend as the engine uses it: started on first use, replaced after a stop, and closed once. */
public final class StoreClient {

    /** How long any one call to a store may take. */
    public static final Duration TIMEOUT = Duration.ofSeconds(2);

    private static final Logger log = LoggerFactory.getLogger(StoreClient.class);

    private final BackendListener listener;
    private final Scheduler scheduler;
    private volatile LockBackend backend;
    private volatile Releaser releaser;
    private volatile @Nullable CompletionStage<Void> started;
    private volatile boolean closing;
    private boolean closed;

    /** Makes the next backend. It is set from a {@link #disconnect} until the {@link #reconnect}. */
    private @Nullable Supplier<LockBackend> successor;

    public StoreClient(LockBackend backend, BackendListener listener, Scheduler scheduler) {
        this.backend = backend;
        this.listener = listener;
        this.scheduler = scheduler;
        releaser = new Releaser(backend, scheduler);
    }

    public LockBackend backend() {
        return backend;
    }

    public Releaser releaser() {
        return releaser;
    }

    public Scheduler scheduler() {
        return scheduler;
    }

    public synchronized CompletionStage<Void> start() {
        if (closing || successor != null) {
            return CompletableFuture.failedFuture(new LockException(
                    Reason.SHUTTING_DOWN,
                    null,
                    closing ? "The lock engine is closed." : "The lock engine is stopped.",
                    null));
        }
        CompletionStage<Void> stage = started;
        if (stage == null) {
            stage = backend.start(listener);
            started = stage;
        }
        return stage;
    }

    /** As {@link #start}, but takes no monitor once the backend has started. */
    public void ensureStarted() {
        if (started == null) {
            start();
        }
    }

    /** Returns the outcome of connecting, which is success if nothing has needed this backend yet. */
    public CompletionStage<Void> connection() {
        return Objects.requireNonNullElseGet(started, () -> CompletableFuture.completedFuture(null));
    }

    /** Closes the backend. The next {@link #reconnect} gets another from the factory. */
    public synchronized void disconnect(Supplier<LockBackend> factory) {
        close();
        successor = factory;
    }

    public synchronized void reconnect() {
        if (successor != null) {
            backend = successor.get();
            releaser = new Releaser(backend, scheduler);
            successor = null;
            closed = false;
            if (started != null) {
                started = backend.restart(listener);
            }
        }
    }

    /** From now on the backend is never started. Holders can still renew and release until {@link #close}. */
    public synchronized void beginClosing() {
        closing = true;
    }

    public boolean isClosing() {
        return closing;
    }

    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        releaser.close();
        try {
            backend.close();
        } catch (RuntimeException e) {
            log.warn("Lock backend {} could not be closed", backend.name(), e);
        }
    }
}
