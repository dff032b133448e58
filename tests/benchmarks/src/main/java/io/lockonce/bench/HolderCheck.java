package io.lockonce.bench;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** Fails a benchmark if an exclusive lock has two holders, or if its fencing token does not rise. */
final class HolderCheck {

    /** Stands for the token of a library that has none. */
    static final long NO_TOKEN = Long.MIN_VALUE;

    private final Set<String> inside = ConcurrentHashMap.newKeySet();
    private final Map<String, AtomicLong> lastTokens = new ConcurrentHashMap<>();
    private final boolean keysRepeat;

    /** A key that is used once has no next holder, so remembering its token would only fill the heap. */
    HolderCheck(boolean keysRepeat) {
        this.keysRepeat = keysRepeat;
    }

    void enter(String lock, long token) {
        if (!inside.add(lock)) {
            throw new IllegalStateException("Two holders of " + lock);
        }
        if (token == NO_TOKEN) {
            return;
        }
        long last = keysRepeat
                ? lastTokens.computeIfAbsent(lock, first -> new AtomicLong()).getAndSet(token)
                : 0;
        if (token <= last) {
            throw new IllegalStateException("The fencing token of " + lock + " went from " + last + " to " + token);
        }
    }

    void leave(String lock) {
        inside.remove(lock);
    }
}
