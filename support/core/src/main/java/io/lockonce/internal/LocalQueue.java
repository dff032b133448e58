package io.lockonce.internal;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * A first-in, first-out line for each key in this JVM, so that only its head has to talk to the store. A key with
 * nobody in line takes no memory.
 *
 * <p>The queue only keeps order. It never calls a member; whoever leaves tells the next one.
 *
 * @param <M> a member, compared by identity
 */
public final class LocalQueue<M> {

    /** Where a member that asked to join stands. */
    public enum Place {
        HEAD,
        BEHIND,
        REFUSED
    }

    // A line is read and changed only inside the map's compute methods, which lock its key.
    private final ConcurrentHashMap<String, Set<M>> lines = new ConcurrentHashMap<>();

    /** Adds the member, unless {@code maxBehind} others already stand behind the head. */
    public Place join(String key, M member, int maxBehind) {
        AtomicReference<Place> place = new AtomicReference<>(Place.REFUSED);
        lines.compute(key, (k, existing) -> {
            if (existing == null) {
                place.set(Place.HEAD);
                // Most keys never have a second member, and this is a tenth of the size.
                return Set.of(member);
            } else if (existing.size() > maxBehind) {
                return existing;
            }
            Set<M> line = existing instanceof LinkedHashSet ? existing : new LinkedHashSet<>(existing);
            place.set(Place.BEHIND);
            line.add(member);
            return line;
        });
        return Objects.requireNonNull(place.get());
    }

    /** Removes the member if it is in line, and returns whoever became the head by that. */
    public Optional<M> leave(String key, M member) {
        AtomicReference<M> promoted = new AtomicReference<>();
        lines.computeIfPresent(key, (k, line) -> {
            boolean wasHead = line.iterator().next().equals(member);
            if (line.size() == 1) {
                return wasHead ? null : line;
            }
            line.remove(member);
            if (wasHead) {
                promoted.set(line.iterator().next());
            }
            return line;
        });
        return Optional.ofNullable(promoted.get());
    }

    /** Returns the head. If it is one that goes {@code together}, so do those straight behind it, up to the most. */
    public List<M> front(String key, Predicate<M> together, int most) {
        List<M> front = new ArrayList<>(1);
        read(key, line -> {
            for (M member : line) {
                boolean joins = together.test(member);
                if (joins || front.isEmpty()) {
                    front.add(member);
                }
                if (!joins || front.size() == most) {
                    break;
                }
            }
        });
        return front;
    }

    /** Returns how many stand in the key's line. */
    public int length(String key) {
        AtomicInteger length = new AtomicInteger();
        read(key, line -> length.set(line.size()));
        return length.get();
    }

    /** Returns the members of all lines. */
    public List<M> members() {
        List<M> members = new ArrayList<>();
        lines.keySet().forEach(key -> read(key, members::addAll));
        return members;
    }

    /** Tells whether nobody is in any line. */
    public boolean isEmpty() {
        return lines.isEmpty();
    }

    private void read(String key, Consumer<Set<M>> reader) {
        lines.computeIfPresent(key, (k, line) -> {
            reader.accept(line);
            return line;
        });
    }
}
