package io.lockonce.bench;

/** One application's way to guard work. */
@FunctionalInterface
interface Client {

    /** Runs the work under the key, telling it which lock it really has. */
    void guard(String key, Work work) throws Exception;

    /** What a caller does while it holds a lock. */
    @FunctionalInterface
    interface Work {

        void run(String lock, long fencingToken);

        default void run(String lock) {
            run(lock, HolderCheck.NO_TOKEN);
        }
    }
}
