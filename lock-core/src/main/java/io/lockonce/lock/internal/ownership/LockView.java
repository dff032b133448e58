package io.lockonce.lock.internal.ownership;

import io.lockonce.internal.Keys;
import io.lockonce.lock.LockInterruptedException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.lock.internal.acquisition.BackendDriver;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/** A key as a {@link Lock}. Its handles stay with the thread's hold, so any view of the key can unlock them. */
public final class LockView implements Lock {

    private static final Duration LONGEST_TIMED_WAIT = Duration.ofDays(365);

    private final ThreadLocks locks;
    private final BackendDriver driver;
    private final LockRequest request;

    public LockView(ThreadLocks locks, BackendDriver driver, LockRequest request) {
        this.locks = locks;
        this.driver = driver;
        this.request = request;
    }

    @Override
    public void lock() {
        take(LockRequest.FOREVER, false);
    }

    @Override
    public void lockInterruptibly() throws InterruptedException {
        takeInterruptibly(LockRequest.FOREVER);
    }

    @Override
    public boolean tryLock() {
        try {
            take(Duration.ZERO, false);
            return true;
        } catch (LockTimeoutException taken) {
            return false;
        }
    }

    @Override
    public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
        // Callers of this interface write Long.MAX_VALUE for "no limit".
        Duration wait = Duration.ofNanos(Math.max(0, unit.toNanos(time)));
        try {
            takeInterruptibly(wait.compareTo(LONGEST_TIMED_WAIT) > 0 ? LockRequest.FOREVER : wait);
            return true;
        } catch (LockTimeoutException taken) {
            return false;
        }
    }

    private void takeInterruptibly(Duration wait) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        try {
            take(wait, true);
        } catch (LockInterruptedException e) {
            Thread.interrupted();
            throw new InterruptedException(e.getMessage());
        }
    }

    private void take(Duration wait, boolean interruptible) {
        locks.acquire(driver, request.waitTime(wait), interruptible).giveToView();
    }

    @Override
    public void unlock() {
        ThreadOwnership ownership = ThreadLockState.find(driver, request.key());
        ThreadHandle handle = ownership == null ? null : ownership.lastHandleOfView(request.key());
        if (handle == null) {
            throw new IllegalMonitorStateException("This thread has not locked " + Keys.quote(request.key()) + ".");
        }
        handle.close();
    }

    @Override
    public Condition newCondition() {
        throw new UnsupportedOperationException("A distributed lock has no conditions.");
    }
}
