package io.lockonce.faults;

import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;

/**
 * A fault that can be injected.
 *
 * @param inject causes it, and returns what heals it
 */
record InjectableFault(String name, Set<History.Effect> effects, Function<Random, Runnable> inject) {

    InjectableFault(String name, Function<Random, Runnable> inject) {
        this(name, Set.of(), inject);
    }

    InjectableFault with(History.Effect effect) {
        Set<History.Effect> all = EnumSet.of(effect);
        all.addAll(effects);
        return new InjectableFault(name, all, inject);
    }

    static <T> T any(List<T> choices, Random random) {
        return choices.get(random.nextInt(choices.size()));
    }
}
