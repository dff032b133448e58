package io.lockonce.support.messaging;

import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stands for the calls of a listener that come from no container that a {@link ContainerPostProcessor} has prepared. If
 * another container is calling, a transient failure still waits, and the application is warned of the rest.
 */
public final class UnknownContainer implements Delivery {

    private static final Logger log = LoggerFactory.getLogger(UnknownContainer.class);

    private final ListenerMethod method;
    private final String containerPackage;
    private final AtomicBoolean checked = new AtomicBoolean();

    /** Takes the start of the class names of the broker's containers. */
    public UnknownContainer(ListenerMethod method, String containerPackage) {
        this.method = method;
        this.containerPackage = containerPackage;
    }

    /** Begins one call of the method. */
    public Delivery open() {
        if (!checked.get() && isFromContainer() && !checked.getAndSet(true)) {
            log.warn(
                    "{} is called by a container that Lockonce has not prepared, so its acknowledgements, batches and"
                            + " failed messages are up to you. Make the container a bean that has its listener from"
                            + " the start, or register it with the endpoint registry.",
                    method.advised().describe(method.annotation()));
        }
        return this;
    }

    @Override
    public boolean isFromContainer() {
        return Listeners.isCalledBy(containerPackage);
    }
}
