package io.lockonce.redis;

import io.lockonce.internal.Stages;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** One socket to one server. It never reconnects, because {@code WAIT} vouches only for its own socket's writes. */
interface Link {

    boolean isOpen();

    /** Fails what is still unanswered. It does not block. */
    void close();

    /** Sends the commands back to back, and returns the last one's reply. A reply of one value is a list of one. */
    CompletableFuture<List<Object>> send(List<List<String>> commands);

    /** As {@link #send}, in bounded time. The link is closed if a new one may do better. */
    default CompletableFuture<List<Object>> call(List<List<String>> commands) {
        return Stages.call(() -> send(commands))
                .toCompletableFuture()
                .orTimeout(ScriptRunner.TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                .whenComplete((reply, failure) -> {
                    if (failure != null && !RedisErrors.leavesConnectionUsable(failure)) {
                        close();
                    }
                });
    }

    default CompletableFuture<List<Object>> call(String... command) {
        return call(List.of(List.of(command)));
    }
}
