package io.lockonce.samples.flashsale.queued;

import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.LockTimeoutException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.OptionalLong;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;
import org.springframework.jdbc.core.simple.JdbcClient;

/**
 * Order ids of 41 bits of time, 10 of a worker number and 12 of a sequence. A lock leases the worker number.
 *
 * <p>The lock alone is not enough: the number's last holder may have had a clock that was ahead, or may be paused. So a
 * holder first reserves its next few seconds in the database, and the next one uses only later times.
 */
class SnowflakeIds implements SmartLifecycle {

    private static final long EPOCH = Instant.parse("2026-01-01T00:00:00Z").toEpochMilli();
    private static final int WORKER_BITS = 10;
    private static final int SEQUENCE_BITS = 12;
    private static final long RESERVED_MILLIS = 5_000;

    /** Stops after the web server, and before the lock engine, which would wait for this lock. */
    private static final int PHASE = 2_048;

    private final LockTemplate locks;
    private final JdbcClient database;
    private final InstantSource clock;

    private @Nullable AsyncLockHandle lease;
    private int worker;
    private long reservedUntil;
    private long last;
    private long sequence;
    private volatile boolean running;

    SnowflakeIds(LockTemplate locks, JdbcClient database, InstantSource clock) {
        this.locks = locks;
        this.database = database;
        this.clock = clock;
    }

    /** Returns empty while the clock is behind the last id, or no worker number is held. */
    synchronized OptionalLong next() {
        long now = clock.millis();
        if (now < last || (now == last && sequence + 1 == 1 << SEQUENCE_BITS)) {
            return OptionalLong.empty();
        }
        if (!isLeased() || (now > reservedUntil && !reserve(worker, reservedUntil, now))) {
            leaseAnotherNumber(now);
        }
        if (!isLeased()) {
            return OptionalLong.empty();
        }
        sequence = now == last ? sequence + 1 : 0;
        last = now;
        return OptionalLong.of(
                (now - EPOCH) << (WORKER_BITS + SEQUENCE_BITS) | (long) worker << SEQUENCE_BITS | sequence);
    }

    private boolean isLeased() {
        return lease != null && lease.isHeld();
    }

    private void leaseAnotherNumber(long now) {
        release();
        for (int number = 0; number < 1 << WORKER_BITS && lease == null; number++) {
            lease = tryLock(number);
            boolean usable = false;
            try {
                if (lease != null) {
                    long taken = reservationOf(number);
                    usable = taken < now && reserve(number, taken, now);
                }
            } finally {
                if (!usable) {
                    release();
                }
            }
        }
    }

    /** The lock belongs to this object and not to a request's thread, so it is taken as an asynchronous one. */
    private @Nullable AsyncLockHandle tryLock(int number) {
        try {
            return locks.acquireAsync(LockRequest.of("id-worker:" + number)
                            .name("id-worker")
                            .waitTime(Duration.ZERO))
                    .join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof LockTimeoutException) {
                return null;
            }
            throw e;
        }
    }

    private long reservationOf(int number) {
        database.sql("INSERT INTO id_worker SELECT ?, 0 WHERE NOT EXISTS (SELECT 1 FROM id_worker WHERE worker = ?)")
                .params(number, number)
                .update();
        return database.sql("SELECT reserved_until FROM id_worker WHERE worker = ?")
                .param(number)
                .query(Long.class)
                .single();
    }

    /** It fails if another holder has reserved since. */
    private boolean reserve(int number, long known, long now) {
        boolean reserved = database.sql("UPDATE id_worker SET reserved_until = ? WHERE worker = ? AND reserved_until = ?")
                        .params(now + RESERVED_MILLIS, number, known)
                        .update()
                == 1;
        if (reserved) {
            worker = number;
            reservedUntil = now + RESERVED_MILLIS;
        }
        return reserved;
    }

    private void release() {
        if (lease != null) {
            lease.closeAsync();
            lease = null;
        }
    }

    @Override
    public void start() {
        running = true;
    }

    @Override
    public synchronized void stop() {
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
