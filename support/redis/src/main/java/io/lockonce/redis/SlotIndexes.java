package io.lockonce.redis;

import java.util.List;
import java.util.function.Supplier;
import org.springframework.util.function.SingletonSupplier;

/**
 * Indexes for keys that have no hash tag: one in each slot, or only a few where a server has every key.
 *
 * @param prefix starts their names, and has no braces
 */
public record SlotIndexes(String prefix) implements Sweeper.Indexes {

    private static final int ON_ONE_SERVER = 16;

    /** For each slot, the lowest number that hashes to it. */
    private static final Supplier<int[]> TAGS = SingletonSupplier.of(() -> {
        int[] tags = new int[HashSlots.COUNT];
        for (int number = 1, missing = tags.length; missing > 0; number++) {
            int slot = HashSlots.of(String.valueOf(number));
            if (tags[slot] == 0) {
                tags[slot] = number;
                missing--;
            }
        }
        return tags;
    });

    /** Returns the index for a key. */
    public List<String> of(String key, Server server) {
        return keys(HashSlots.of(key) % count(server));
    }

    @Override
    public int count(Server server) {
        return server.hasEveryKey() ? ON_ONE_SERVER : HashSlots.COUNT;
    }

    @Override
    public List<String> keys(int index) {
        return List.of(prefix + "{" + TAGS.get()[index] + "}");
    }
}
