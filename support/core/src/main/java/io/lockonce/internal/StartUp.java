package io.lockonce.internal;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * How an application's start-up treats a store. One that is down is no reason to stop. One that is set up wrongly is,
 * and says so by failing its connection with an {@link IllegalArgumentException}.
 */
public final class StartUp {

    private static final Logger log = LoggerFactory.getLogger(StartUp.class);
    private static final Duration CONNECT_WAIT = Duration.ofSeconds(5);

    private StartUp() {}

    /** Completes when all have. A store that is set up wrongly fails it at once, whatever the others do. */
    public static CompletableFuture<Void> all(List<? extends CompletionStage<?>> connections) {
        CompletableFuture<Void> result = new CompletableFuture<>();
        CompletableFuture<?>[] each = connections.stream()
                .map(connection -> connection.toCompletableFuture().whenComplete((done, failure) -> {
                    if (failure != null && Stages.unwrap(failure) instanceof IllegalArgumentException wrong) {
                        result.completeExceptionally(wrong);
                    }
                }))
                .toArray(CompletableFuture<?>[]::new);
        Stages.relay(CompletableFuture.allOf(each), result);
        return result;
    }

    /**
     * Waits a few seconds for the connection, and logs a warning if it is not made.
     *
     * @throws IllegalArgumentException if the store is set up wrongly
     */
    public static void await(String store, CompletionStage<?> connection) {
        try {
            Stages.within(CONNECT_WAIT, connection).join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof IllegalArgumentException wrong) {
                throw wrong;
            }
            log.warn(
                    "The {} cannot be reached yet, and calls will fail until it can: {}",
                    store,
                    String.valueOf(e.getCause()));
        }
    }
}
