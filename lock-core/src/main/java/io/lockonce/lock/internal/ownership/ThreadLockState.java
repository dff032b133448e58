package io.lockonce.lock.internal.ownership;

import io.lockonce.lock.internal.acquisition.BackendDriver;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The locks that one thread holds, on any engine, and whether Lockonce set its interrupt flag. This object's monitor
 * also guards those ownerships and their handles, which is what keeps an interrupt from landing after the work has
 * ended.
 */
final class ThreadLockState {

    private static final ThreadLocal<ThreadLockState> CURRENT = new ThreadLocal<>();

    private final Thread thread = Thread.currentThread();
    /** A key that is shared can have a second ownership, for asynchronous work. Nested calls enter the first. */
    private final List<ThreadOwnership> shadowed = new ArrayList<>(0);

    private final Map<BackendDriver, Map<String, ThreadOwnership>> byKey = new HashMap<>(2);
    private int interruptingOwnerships;
    private boolean flagIsOurs;

    static ThreadLockState current() {
        ThreadLockState current = CURRENT.get();
        if (current == null) {
            current = new ThreadLockState();
            CURRENT.set(current);
        }
        return current;
    }

    static @Nullable ThreadOwnership find(BackendDriver driver, String key) {
        ThreadLockState current = CURRENT.get();
        if (current == null) {
            return null;
        }
        synchronized (current) {
            return current.byKey.getOrDefault(driver, Map.of()).get(key);
        }
    }

    static boolean any() {
        ThreadLockState current = CURRENT.get();
        if (current == null) {
            return false;
        }
        synchronized (current) {
            return !current.byKey.isEmpty() || !current.shadowed.isEmpty();
        }
    }

    static List<ThreadOwnership> all() {
        ThreadLockState current = CURRENT.get();
        if (current == null) {
            return List.of();
        }
        synchronized (current) {
            return Stream.concat(
                            current.byKey.values().stream().flatMap(ownerships -> ownerships.values().stream()),
                            current.shadowed.stream())
                    .distinct()
                    .toList();
        }
    }

    synchronized void add(ThreadOwnership ownership) {
        Map<String, ThreadOwnership> ownerships =
                byKey.computeIfAbsent(ownership.acquired().driver(), first -> new HashMap<>(2));
        for (String key : ownership.acquired().keys()) {
            if (ownerships.putIfAbsent(key, ownership) != null) {
                shadowed.add(ownership);
            }
        }
    }

    synchronized void remove(ThreadOwnership ownership) {
        Map<String, ThreadOwnership> ownerships =
                Objects.requireNonNullElseGet(byKey.get(ownership.acquired().driver()), HashMap::new);
        for (String key : ownership.acquired().keys()) {
            if (!ownerships.remove(key, ownership)) {
                shadowed.remove(ownership);
            }
        }
        if (ownerships.isEmpty()) {
            byKey.remove(ownership.acquired().driver());
        }
        if (byKey.isEmpty() && shadowed.isEmpty() && thread.equals(Thread.currentThread())) {
            CURRENT.remove();
        }
    }

    synchronized void interrupt() {
        interruptingOwnerships++;
        flagIsOurs |= !thread.isInterrupted();
        thread.interrupt();
    }

    /** Called on the thread itself. The flag stays while any other work with a lost lock is still running. */
    synchronized void withdrawInterrupt() {
        if (--interruptingOwnerships == 0 && flagIsOurs) {
            flagIsOurs = false;
            Thread.interrupted();
        }
    }
}
