package io.lockonce.lock;

import java.util.concurrent.CompletionStage;

/** An acquisition that belongs to no thread and no transaction. It is renewed until some thread closes it. */
public interface AsyncLockHandle extends LockHandle {

    /**
     * Ends this acquisition without blocking; a second call does nothing. The stage completes when the lock has been
     * released, and fails with a {@link LockLostException} if it was lost while this handle was open.
     */
    CompletionStage<Void> closeAsync();

    /** Completes when an {@link #onLost} listener would run, with the exception that says why. */
    CompletionStage<LockLostException> whenLost();

    /** As {@link #closeAsync}, on any thread, but blocks and throws. */
    @Override
    void close();
}
