package io.lockonce.samples.flashsale.queued;

import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.LockTimeoutException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.Scheduled;

/**
 * Order ids of 41 bits of time, 10 of a worker number and 12 of a sequence. A lock leases the worker number.
 *
 * <p>The lock alone is not enough: the number's last holder may have had a clock that was ahead, or may be paused. So a
 * holder first reserves its next seconds in the database, and the next one uses only later times. That is done in the
 * background, so no buyer waits for the database.
 */
class SnowflakeIds implements SmartLifecycle {

    private static final long EPOCH = Instant.parse("2026-01-01T00:00:00Z").toEpochMilli();
    private static final int WORKER_BITS = 10;
    private static final int WORKERS = 1_000;
    private static final int SEQUENCE_BITS = 12;
    private static final long RESERVED_MILLIS = 20_000;

    /** Starts before the web server, and stops before the lock engine, which would wait for this lock. */
    private static final int PHASE = 2_048;

    /** A worker number, and the times at which it may be used. */
    private record Lease(AsyncLockHandle lock, int worker, long from, long until) {}

    private final LockTemplate locks;
    private final JdbcClient database;
    private final InstantSource clock;

    private volatile @Nullable Lease lease;
    private volatile boolean running;

    // Guarded by this.
    private long last;
    private long sequence;

    SnowflakeIds(LockTemplate locks, JdbcClient database, InstantSource clock) {
        this.locks = locks;
        this.database = database;
        this.clock = clock;
    }

    /** Returns empty while the clock is behind the last id, or no worker number is held for this moment. */
    synchronized OptionalLong next() {
        long now = clock.millis();
        Lease held = lease;
        if (held == null || !held.lock.isHeld() || now < Math.max(last, held.from) || now > held.until) {
            return OptionalLong.empty();
        } else if (now == last && sequence + 1 == 1 << SEQUENCE_BITS) {
            return OptionalLong.empty();
        }
        sequence = now == last ? sequence + 1 : 0;
        last = now;
        return OptionalLong.of(
                (now - EPOCH) << (WORKER_BITS + SEQUENCE_BITS) | (long) held.worker << SEQUENCE_BITS | sequence);
    }

    /** Reserves more time, or else leases another number. */
    @Scheduled(fixedDelay = 1_000)
    void keepLease() {
        Lease held = lease;
        long until = clock.millis() + RESERVED_MILLIS;
        if (held != null && held.lock.isHeld() && reserve(held.worker, held.until, Math.max(until, held.until))) {
            lease = new Lease(held.lock, held.worker, held.from, Math.max(until, held.until));
            return;
        }
        release();
        for (int number = 0; number < WORKERS && running && lease == null; number++) {
            tryLock(number).ifPresent(lock -> lease = reserveFirst(lock));
        }
        if (!running) {
            release();
        }
    }

    /** The lock belongs to this object and not to a thread, so it is taken as an asynchronous one. */
    private Optional<AsyncLockHandle> tryLock(int number) {
        LockRequest request =
                LockRequest.of("id-worker").name("id-worker").segments(WORKERS).segment(number);
        try {
            return Optional.of(
                    locks.acquireAsync(request.waitTime(Duration.ZERO)).join());
        } catch (CompletionException e) {
            if (e.getCause() instanceof LockTimeoutException) {
                return Optional.empty();
            }
            throw e;
        }
    }

    /** Returns null, having released the lock, if the number's last holder may have used the present time. */
    private @Nullable Lease reserveFirst(AsyncLockHandle lock) {
        int number = lock.segment();
        Lease made = null;
        try {
            database.sql("INSERT INTO id_worker SELECT ?, 0"
                            + " WHERE NOT EXISTS (SELECT 1 FROM id_worker WHERE worker = ?)")
                    .params(number, number)
                    .update();
            long taken = database.sql("SELECT reserved_until FROM id_worker WHERE worker = ?")
                    .param(number)
                    .query(Long.class)
                    .single();
            long now = clock.millis();
            if (taken < now && reserve(number, taken, now + RESERVED_MILLIS)) {
                made = new Lease(lock, number, now, now + RESERVED_MILLIS);
            }
            return made;
        } finally {
            if (made == null) {
                lock.closeAsync();
            }
        }
    }

    /** It fails if another holder has reserved since. */
    private boolean reserve(int number, long known, long until) {
        return database.sql("UPDATE id_worker SET reserved_until = ? WHERE worker = ? AND reserved_until = ?")
                        .params(until, number, known)
                        .update()
                == 1;
    }

    private void release() {
        Lease held = lease;
        lease = null;
        if (held != null) {
            held.lock.closeAsync();
        }
    }

    @Override
    public void start() {
        running = true;
        keepLease();
    }

    @Override
    public void stop() {
        running = false;
        release();
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public int getPhase() {
        return PHASE;
    }
}
