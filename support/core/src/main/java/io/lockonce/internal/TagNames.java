package io.lockonce.internal;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the names in metrics' tags bounded, although callers may build names at run time. */
public final class TagNames {

    private static final Logger log = LoggerFactory.getLogger(TagNames.class);
    private static final int MAX_UNDECLARED = 500;

    private final Set<String> names = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean warned = new AtomicBoolean();
    private int undeclared;

    /**
     * Keeps a place for a name that is fixed in the code, so that names which are built at run time cannot take it.
     */
    public void declare(String name) {
        names.add(name);
    }

    /** Returns the name, or {@code other} if there is no place left for it. */
    public String tag(String name) {
        if (names.contains(name) || admit(name)) {
            return name;
        }
        if (!warned.getAndSet(true)) {
            log.warn(
                    "There are too many names, so {} and any further one is tagged \"other\"."
                            + " What varies belongs in the key.",
                    Keys.quote(name));
        }
        return "other";
    }

    private synchronized boolean admit(String name) {
        if (undeclared < MAX_UNDECLARED && names.add(name)) {
            undeclared++;
        }
        return names.contains(name);
    }
}
