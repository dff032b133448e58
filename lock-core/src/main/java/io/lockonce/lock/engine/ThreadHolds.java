package io.lockonce.lock.engine;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The locks that one thread holds, on any engine, and whose doing its interrupt flag is. This object's monitor also
 * guards those holds and their handles, which is what keeps an interrupt from landing after the work has ended.
 */
final class ThreadHolds {

    private static final ThreadLocal<ThreadHolds> CURRENT = new ThreadLocal<>();

    private final Thread thread = Thread.currentThread();
    /** A key that is shared can have a second hold, for asynchronous work. Nested calls enter the first. */
    private final List<Hold> shadowed = new ArrayList<>(0);

    private final Map<BackendDriver, Map<String, Hold>> byKey = new HashMap<>(2);
    private int interruptingHolds;
    private boolean flagIsOurs;

    static ThreadHolds current() {
        ThreadHolds current = CURRENT.get();
        if (current == null) {
            current = new ThreadHolds();
            CURRENT.set(current);
        }
        return current;
    }

    static @Nullable Hold find(BackendDriver driver, String key) {
        ThreadHolds current = CURRENT.get();
        if (current == null) {
            return null;
        }
        synchronized (current) {
            return current.byKey.getOrDefault(driver, Map.of()).get(key);
        }
    }

    static List<Hold> all() {
        ThreadHolds current = CURRENT.get();
        if (current == null) {
            return List.of();
        }
        synchronized (current) {
            return Stream.concat(
                            current.byKey.values().stream().flatMap(holds -> holds.values().stream()),
                            current.shadowed.stream())
                    .distinct()
                    .toList();
        }
    }

    synchronized void add(Hold hold) {
        Map<String, Hold> holds = byKey.computeIfAbsent(hold.grant().driver(), first -> new HashMap<>(2));
        for (String key : hold.grant().keys()) {
            if (holds.putIfAbsent(key, hold) != null) {
                shadowed.add(hold);
            }
        }
    }

    synchronized void remove(Hold hold) {
        Map<String, Hold> holds =
                Objects.requireNonNullElseGet(byKey.get(hold.grant().driver()), HashMap::new);
        for (String key : hold.grant().keys()) {
            if (!holds.remove(key, hold)) {
                shadowed.remove(hold);
            }
        }
        if (holds.isEmpty()) {
            byKey.remove(hold.grant().driver());
        }
        if (byKey.isEmpty() && shadowed.isEmpty() && thread.equals(Thread.currentThread())) {
            CURRENT.remove();
        }
    }

    synchronized void interrupt() {
        interruptingHolds++;
        flagIsOurs |= !thread.isInterrupted();
        thread.interrupt();
    }

    /** Called on the thread itself. The flag stays while any other work with a lost lock is still running. */
    synchronized void withdrawInterrupt() {
        if (--interruptingHolds == 0 && flagIsOurs) {
            flagIsOurs = false;
            Thread.interrupted();
        }
    }
}
