package io.lockonce.internal;

/**
 * A store cannot serve as it is now, but may do so by itself, as a read-only database does after a failover. It stops
 * {@link StartUp}. In an application that is running, it counts as an outage.
 */
public final class TemporarilyUnfitException extends IllegalArgumentException {

    private static final long serialVersionUID = 1;

    /** Creates it, with a message that ends with the cure. */
    public TemporarilyUnfitException(String message, Throwable cause) {
        super(message, cause);
    }
}
