package io.lockonce.lock.internal.store;

import io.lockonce.lock.spi.LockBackend;

/** The bean through which {@code lock-test} has the starter replace every backend, without knowing which there are. */
public interface BackendReplacer {

    /** Returns the replacement for the backend of this name, which is the same at each call. */
    LockBackend replacementFor(String name);
}
