package io.lockonce.lock.internal.ownership;

import io.lockonce.lock.LockCallback;
import io.lockonce.lock.LockHandle;

/** Backs {@link LockHandle#current()}, which is the way to call it. */
public final class CurrentLock {

    private static final ThreadLocal<LockHandle> CURRENT = new ThreadLocal<>();

    private CurrentLock() {}

    /** See {@link LockHandle#current()}. */
    public static LockHandle get() {
        LockHandle handle = CURRENT.get();
        if (handle == null) {
            throw new IllegalStateException("This thread is not inside a locked call. A @DistributedLock method is"
                    + " locked only when it is called on the Spring bean, not through 'this'.");
        }
        return handle;
    }

    /** Runs the callback with this handle as the current one. */
    public static <T, E extends Throwable> T during(LockHandle handle, LockCallback<T, E> callback) throws E {
        LockHandle outer = CURRENT.get();
        CURRENT.set(handle);
        try {
            return callback.run(handle);
        } finally {
            if (outer == null) {
                CURRENT.remove();
            } else {
                CURRENT.set(outer);
            }
        }
    }
}
