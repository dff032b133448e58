package io.lockonce.support.messaging;

import io.lockonce.support.SetupException;
import java.util.Optional;

/** A bean that recognises the listeners of one broker. */
public interface Broker {

    /**
     * Returns the adapter for the method, if this broker's containers call it. It is asked once for each method.
     *
     * @throws SetupException if they do, and a message could be lost
     */
    Optional<Listener> recognise(ListenerMethod method);
}
