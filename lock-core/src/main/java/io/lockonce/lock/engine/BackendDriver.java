package io.lockonce.lock.engine;

import io.lockonce.internal.LeaseAnswer;
import io.lockonce.internal.Scheduler;
import io.lockonce.internal.Stages;
import io.lockonce.internal.Watchdog;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockException.Reason;
import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.Renewal;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What all acquisitions on one backend share, and that backend's life cycle. It knows nothing of threads. */
final class BackendDriver implements BackendListener {

    /** How long any one call to a store may take. */
    static final Duration STORE_TIMEOUT = Duration.ofSeconds(2);

    private static final Logger log = LoggerFactory.getLogger(BackendDriver.class);
    private static final long DRAIN_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    /** Replaced, like the releaser, when the driver resumes after {@link #disconnect}. */
    volatile LockBackend backend;

    final Scheduler scheduler;
    final EngineSettings settings;
    final LocalWaitQueues waitQueues = new LocalWaitQueues();
    final Watchdog<StoreLease> watchdog;
    volatile Releaser releaser;
    final NextWaiterStarter nextWaiter;
    final Observers observers;

    private final OwnerIds owners;

    /** Set from the start of a drain until a resume. */
    private final AtomicReference<@Nullable CompletableFuture<Void>> drain = new AtomicReference<>();

    private volatile @Nullable CompletionStage<Void> started;
    private volatile boolean closing;
    private boolean closed;

    /** Makes the next backend, while this one is closed but the driver is not. */
    private @Nullable Supplier<LockBackend> successor;

    BackendDriver(
            LockBackend backend, Scheduler scheduler, EngineSettings settings, OwnerIds owners, Observers observers) {
        this.backend = backend;
        this.owners = owners;
        this.observers = observers;
        nextWaiter = new NextWaiterStarter(waitQueues, scheduler);
        this.scheduler = scheduler;
        this.settings = settings;
        watchdog = new Watchdog<>(scheduler, backend.renewalsPerLease(), this::renew);
        releaser = new Releaser(backend, scheduler);
    }

    synchronized CompletionStage<Void> start() {
        if (closing) {
            return CompletableFuture.failedFuture(
                    new LockException(Reason.SHUTTING_DOWN, null, "The lock engine is closed.", null));
        }
        if (successor != null) {
            return CompletableFuture.failedFuture(
                    new LockException(Reason.SHUTTING_DOWN, null, "The lock engine is stopped.", null));
        }
        CompletionStage<Void> stage = started;
        if (stage == null) {
            stage = backend.start(this);
            started = stage;
        }
        return stage;
    }

    /** Returns the outcome of connecting, which is success if nothing has needed this backend yet. */
    CompletionStage<Void> connection() {
        return Objects.requireNonNullElseGet(started, () -> CompletableFuture.completedFuture(null));
    }

    boolean can(Ability ability) {
        return backend.abilities().contains(ability);
    }

    /** Returns a name that no other claim has. The first claim starts the backend. */
    String newOwner() {
        if (started == null) {
            start();
        }
        return owners.next();
    }

    @Override
    public void wake(String key) {
        waitQueues.front(key).forEach(Acquisition::wake);
    }

    @Override
    public void lost(Claim claim, String reason) {
        waitQueues.find(claim).ifPresent(found -> found.revoke(reason));
    }

    private CompletionStage<List<LeaseAnswer>> renew(List<StoreLease> due) {
        due.forEach(storeLease -> storeLease.holder().closeIfOrphaned());
        CompletionStage<List<Renewal>> renewing = Stages.call(
                () -> backend.renew(due.stream().map(StoreLease::renewal).toList()));
        observers.renewing(this, due.size(), renewing);
        return renewing.thenApply(answers -> IntStream.range(0, due.size())
                .mapToObj(i -> forWatchdog(due.get(i), answers.get(i)))
                .toList());
    }

    private static LeaseAnswer forWatchdog(StoreLease storeLease, Renewal answer) {
        if (answer instanceof Renewal.Extended extended) {
            return new LeaseAnswer.Extended(storeLease.trusted(extended.validity()));
        }
        return answer instanceof Renewal.Gone ? new LeaseAnswer.Gone() : new LeaseAnswer.Unknown();
    }

    boolean isDraining() {
        return closing || drain.get() != null;
    }

    /** Callers share a drain that is under way, so none is left waiting for a timer that another's close stops. */
    CompletableFuture<Void> drain() {
        CompletableFuture<Void> fresh = new CompletableFuture<>();
        CompletableFuture<Void> earlier = drain.compareAndExchange(null, fresh);
        if (earlier != null) {
            return earlier;
        }
        waitQueues.members().forEach(Acquisition::refuseForShutdown);
        checkDrained(scheduler.nanoTime() + settings.shutdownGrace().toNanos(), fresh);
        return fresh;
    }

    private void checkDrained(long deadline, CompletableFuture<Void> drained) {
        if (drained.isDone() || (waitQueues.isEmpty() && releaser.isIdle())) {
            drained.complete(null);
        } else if (scheduler.nanoTime() - deadline >= 0) {
            waitQueues.members().forEach(Acquisition::leaveToLapse);
            drained.complete(null);
        } else {
            scheduler.schedule(DRAIN_CHECK_NANOS, () -> checkDrained(deadline, drained));
        }
    }

    /** Closes the backend of a driver that has drained. The next {@link #resume} gets another from the factory. */
    synchronized void disconnect(Supplier<LockBackend> factory) {
        if (drain.get() != null && !closing) {
            closeBackend();
            successor = factory;
        }
    }

    synchronized void resume() {
        if (successor != null && !closing) {
            backend = successor.get();
            releaser = new Releaser(backend, scheduler);
            successor = null;
            closed = false;
            if (started != null) {
                started = backend.restart(this);
            }
        }
        CompletableFuture<Void> ended = closing ? null : drain.getAndSet(null);
        if (ended != null) {
            ended.complete(null);
        }
    }

    synchronized void refuseForGood() {
        closing = true;
    }

    synchronized void close() {
        closeBackend();
    }

    private void closeBackend() {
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
