package io.lockonce.support.messaging;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.util.backoff.BackOffExecution;

/** The pauses between the tries of one message on its consumer's thread. {@link Listeners#retries} makes one. */
public final class Retries {

    private static final Logger log = LoggerFactory.getLogger(Retries.class);

    private final String listener;
    private final BooleanSupplier stopping;
    private @Nullable BackOffExecution pauses;

    Retries(String listener, BooleanSupplier stopping) {
        this.listener = listener;
        this.stopping = stopping;
    }

    /** Logs the failure, and waits. Returns false if the container or the application is stopping. */
    public boolean pauseAfter(FailureKind kind, Throwable failure) {
        if (kind != FailureKind.TRANSIENT) {
            log.error(
                    "{} keeps a message that has nowhere else to go, and that holds up those behind it.",
                    listener,
                    failure);
        } else if (pauses == null) {
            log.warn("{} waits to try a message again: {}", listener, failure.toString());
        }
        pauses = pauses == null ? Listeners.backOff().start() : pauses;
        return Pauses.sleep(pauses.nextBackOff(), stopping);
    }
}
