package io.lockonce.idempotent.internal.engine;

import java.util.concurrent.CompletionStage;

/** Work that goes on after it has been started. */
@FunctionalInterface
public interface AsyncWork {

    /** Starts the work. Throwing counts as its failure. */
    CompletionStage<?> start() throws Throwable;

    /** What the work's stage fails with if it was cancelled part of the way, so that nobody knows what it has done. */
    final class CutShort extends RuntimeException {

        private static final long serialVersionUID = 1;

        /** Makes the signal. The call ends in its cause. */
        public CutShort(Throwable cause) {
            super(null, cause, false, false);
        }
    }
}
