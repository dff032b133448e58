package io.lockonce.idempotent.internal.transaction;

import io.lockonce.idempotent.IdempotentWork;
import io.lockonce.support.orm.OrmSessions;

/** Keeps an open-in-view session from holding a local step's connection during the outside steps. */
public final class StepConnections {

    private StepConnections() {}

    /** Runs the step, and then gives back the sessions' connections, unless they had one before it. */
    public static <T, E extends Throwable> T releaseAfter(IdempotentWork<T, E> step) throws E {
        boolean connected = OrmSessions.holdConnection();
        try {
            return step.run();
        } finally {
            if (!connected) {
                OrmSessions.releaseConnections();
            }
        }
    }
}
