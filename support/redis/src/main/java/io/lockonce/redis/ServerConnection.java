package io.lockonce.redis;

import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One socket to one server. It never reconnects, because {@code WAIT} covers only its own socket's writes. */
interface ServerConnection {

    boolean isOpen();

    /** Fails what is still unanswered. It does not block. */
    void close();

    /** Sends the commands back to back, and returns their replies. A reply of one value is a list of one. */
    List<CompletableFuture<List<Object>>> send(List<List<String>> commands);

    /** As {@link #send}, but what the driver throws comes through the replies. */
    default List<CompletableFuture<List<Object>>> sendOrFail(List<List<String>> commands) {
        try {
            return send(commands);
        } catch (RuntimeException | Error e) {
            return Collections.nCopies(commands.size(), CompletableFuture.failedFuture(e));
        }
    }

    /** Returns the last command's reply, in bounded time. */
    default CompletableFuture<List<Object>> call(List<List<String>> commands) {
        return sendOrFail(commands)
                .get(commands.size() - 1)
                .orTimeout(ScriptRunner.TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                .whenComplete((reply, failure) -> closeIfBrokenBy(failure));
    }

    /** Closes the connection if a new one may do better. */
    default void closeIfBrokenBy(@Nullable Throwable failure) {
        if (failure != null && !RedisErrors.leavesConnectionUsable(failure)) {
            close();
        }
    }

    default CompletableFuture<List<Object>> call(String... command) {
        return call(List.of(List.of(command)));
    }
}
