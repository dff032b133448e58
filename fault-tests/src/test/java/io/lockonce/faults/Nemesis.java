package io.lockonce.faults;

import java.util.List;
import java.util.Random;
import java.util.function.Function;

/**
 * A fault that can be injected.
 *
 * @param survivable false where the docs say that the backend can then have two holders
 * @param inject causes it, and returns what heals it
 */
record Nemesis(String name, boolean survivable, Function<Random, Runnable> inject) {

    Nemesis(String name, Function<Random, Runnable> inject) {
        this(name, true, inject);
    }

    static <T> T any(List<T> choices, Random random) {
        return choices.get(random.nextInt(choices.size()));
    }
}
