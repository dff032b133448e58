package io.lockonce.lock.redis;

import io.lockonce.internal.BackgroundLogger;
import io.lockonce.internal.Scheduler;
import io.lockonce.lock.redis.EpochStore.Report;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * Keeps this JVM's locks through a restart, a flush or a failover that loses them.
 *
 * <p>Each group of keys has an epoch, which changes when data is lost. Every acquire sends the epoch that its JVM
 * knows, and is refused if that is out of date. The first JVM to notice starts a grace period, in which holders must
 * restore their locks. Redis does not announce a flush, so each server is asked four times a second. Once one group has
 * changed, all are asked, so that their grace periods run at the same time.
 */
final class LockRecovery {

    private static final Logger log = BackgroundLogger.of(LockRecovery.class);
    private static final long INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    /** No store has this epoch. */
    private static final String UNKNOWN_EPOCH = "?";

    private final EpochStore store;
    private final Scheduler scheduler;
    private final BackendListener listener;
    private final List<Group> groups;
    private final Map<String, HeldLock> held = new ConcurrentHashMap<>();
    private int firstGroup;

    LockRecovery(EpochStore store, Scheduler scheduler, BackendListener listener) {
        this.store = store;
        this.scheduler = scheduler;
        this.listener = listener;
        groups = IntStream.range(0, store.groups()).mapToObj(Group::new).toList();
    }

    /**
     * Reads every epoch, and then keeps checking them until the scheduler is closed. The result never fails.
     *
     * @param wasDown whether the store could not be reached at first. If it is empty now, it may have just restarted.
     */
    CompletableFuture<Void> start(boolean wasDown) {
        scheduler.schedule(INTERVAL_NANOS, this::tick);
        if (!wasDown) {
            return probeStale();
        }
        suspectLoss();
        return CompletableFuture.completedFuture(null);
    }

    /** From now on, an empty store counts as one that has lost its data, and not as a new one. */
    void suspectLoss() {
        groups.forEach(Group::suspectLoss);
    }

    /** Returns the epoch that an acquire sends. On a new connection it is unknown until the store has been asked. */
    String epochFor(String key, Object connection) {
        Report known = groupOf(key).known;
        return known != null && known.connection().equals(connection) ? known.epoch() : UNKNOWN_EPOCH;
    }

    /** Asks for the epoch that an acquire did not know. */
    CompletableFuture<Report> probe(String key) {
        return groupOf(key).probe(key);
    }

    void granted(Claim claim, long token, String epoch) {
        Group group = groupOf(claim.key());
        group.lastToken = token;
        held.put(claim.owner(), new HeldLock(claim, group, token, epoch));
    }

    /** Called before a renewal is sent. */
    void renewing(Claim claim) {
        HeldLock lock = held.get(claim.owner());
        if (lock != null) {
            lock.endsAt = scheduler.nanoTime() + claim.lease().toNanos();
        }
    }

    /** Tries to put back a lock that a renewal did not find, and tells whether that has worked. */
    CompletableFuture<Boolean> restore(Claim claim) {
        HeldLock lock = held.get(claim.owner());
        return lock == null ? CompletableFuture.completedFuture(false) : lock.restore(claim.lease());
    }

    /** Called before a release is sent. Tells whether a restore may still be on its way. */
    boolean releasing(Claim claim) {
        HeldLock lock = held.remove(claim.owner());
        return lock != null && lock.end();
    }

    private Group groupOf(String key) {
        return groups.get(store.groupOf(key));
    }

    private void tick() {
        scheduler.schedule(INTERVAL_NANOS, this::tick);
        firstGroup = (firstGroup + 1) % groups.size();
        Set<Object> asked = new HashSet<>();
        boolean triedStale = false;
        for (int i = 0; i < groups.size(); i++) {
            Group group = groups.get((firstGroup + i) % groups.size());
            Report known = group.known;
            if (group.stale && !triedStale) {
                // Only one stale group is tried at first, since their server is likely to be down.
                triedStale = true;
                group.probe(null).thenRun(this::probeStale);
            } else if (known != null && asked.add(known.server())) {
                group.probeUnlessBusy();
            }
        }
        long now = scheduler.nanoTime();
        held.values().removeIf(lock -> now - lock.endsAt >= 0);
        restore(held.values().stream().filter(HeldLock::isFromOtherEpoch));
    }

    /** Restores the oldest locks first, since their holders have the most work to lose. */
    private static void restore(Stream<HeldLock> locks) {
        locks.sorted(Comparator.<HeldLock>comparingLong(lock -> lock.token).thenComparing(lock -> lock.claim.key()))
                .forEach(HeldLock::restoreUnlessBusy);
    }

    private CompletableFuture<Void> probeStale() {
        return CompletableFuture.allOf(groups.stream()
                .filter(group -> group.stale)
                .map(Group::probeUnlessBusy)
                .toArray(CompletableFuture<?>[]::new));
    }

    /** Asks every group again. After a loss, locks are restored at once, without waiting for those answers. */
    private void probeAll(boolean dataLost) {
        groups.forEach(group -> group.stale = true);
        var unused = probeStale();
        if (dataLost) {
            log.warn("Redis has restarted, failed over or been flushed. Holders are taking their locks back.");
            restore(held.values().stream());
        }
    }

    private final class Group {

        private final int number;
        private final AtomicBoolean probing = new AtomicBoolean();
        private volatile String epoch = EpochStore.FIRST_CONTACT;
        private volatile @Nullable Report known;
        private volatile long lastToken;

        /** Whether it has yet to be asked since the start, or since another group changed. */
        private volatile boolean stale = true;

        Group(int number) {
            this.number = number;
        }

        synchronized void suspectLoss() {
            if (known == null) {
                epoch = UNKNOWN_EPOCH;
            }
        }

        CompletableFuture<?> probeUnlessBusy() {
            if (probing.getAndSet(true)) {
                return CompletableFuture.completedFuture(null);
            }
            return probe(null).handle((report, failure) -> probing.getAndSet(false));
        }

        CompletableFuture<Report> probe(@Nullable String key) {
            return store.probe(number, epoch, lastToken, key).thenApply(this::update);
        }

        Report update(Report report) {
            Report before;
            boolean expected;
            synchronized (this) {
                before = known;
                expected = stale;
                known = report;
                epoch = report.epoch();
                stale = false;
            }
            boolean dataLost = before != null && !before.epoch().equals(report.epoch());
            if (!expected && before != null && (dataLost || !before.connection().equals(report.connection()))) {
                probeAll(dataLost);
            }
            return report;
        }
    }

    private final class HeldLock {

        private final Claim claim;
        private final Group group;
        private final long token;
        private volatile String epoch;

        /** When to stop restoring it. By then the holder has stopped trusting its lock. */
        private volatile long endsAt;

        // Guarded by this.
        private int unanswered;
        private boolean busy;
        private boolean ended;

        HeldLock(Claim claim, Group group, long token, String epoch) {
            this.claim = claim;
            this.group = group;
            this.token = token;
            this.epoch = epoch;
            endsAt = scheduler.nanoTime() + claim.lease().toNanos();
        }

        boolean isFromOtherEpoch() {
            return !epoch.equals(group.epoch);
        }

        synchronized boolean end() {
            ended = true;
            return unanswered > 0;
        }

        void restoreUnlessBusy() {
            long left = endsAt - scheduler.nanoTime();
            synchronized (this) {
                if (busy || ended || left <= 0) {
                    return;
                }
                busy = true;
            }
            restore(Duration.ofNanos(left).plusMillis(1)).whenComplete((restored, failure) -> {
                boolean lost;
                synchronized (this) {
                    busy = false;
                    lost = failure == null && !restored && !ended;
                }
                if (lost) {
                    listener.lost(claim, "Redis lost its data, and the lock could not be taken back in time");
                }
            });
        }

        CompletableFuture<Boolean> restore(Duration lease) {
            synchronized (this) {
                if (ended) {
                    return CompletableFuture.completedFuture(false);
                }
                unanswered++;
            }
            return store.restore(claim.withLease(lease), epoch, token).thenApply(report -> {
                synchronized (this) {
                    unanswered--;
                }
                epoch = report.epoch();
                if (report.holder() == null) {
                    held.remove(claim.owner(), this);
                }
                return group.update(report).holder() != null;
            });
        }
    }
}
