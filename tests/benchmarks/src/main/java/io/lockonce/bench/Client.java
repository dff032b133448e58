package io.lockonce.bench;

import java.util.function.Consumer;

/** One application's way to guard work. */
@FunctionalInterface
interface Client {

    /** Runs the work under the key, telling it which lock it really has. */
    void guard(String key, Consumer<String> work) throws Exception;
}
