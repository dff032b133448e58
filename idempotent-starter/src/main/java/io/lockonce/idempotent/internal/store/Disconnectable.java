package io.lockonce.idempotent.internal.store;

/** A store that can give up its connections while the application is stopped. A call meanwhile reconnects. */
public interface Disconnectable {

    /** Closes the connections, and pauses the work in the background. */
    void disconnect();

    /** Undoes {@link #disconnect}. */
    void reconnect();
}
