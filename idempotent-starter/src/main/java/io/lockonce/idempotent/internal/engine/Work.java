package io.lockonce.idempotent.internal.engine;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The work of one call, whatever it returns or throws. */
@FunctionalInterface
public interface Work {

    /** Returns work that advice may keep from the method, which alone has effects. */
    static Work of(Work work, BooleanSupplier begun) {
        return new Work() {
            @Override
            public @Nullable Object run() throws Throwable {
                return work.run();
            }

            @Override
            public boolean hasBegun() {
                return begun.getAsBoolean();
            }
        };
    }

    /** Does the work. */
    @Nullable
    Object run() throws Throwable;

    /** After {@link #run}, tells whether the application's own code has been reached. */
    default boolean hasBegun() {
        return true;
    }
}
