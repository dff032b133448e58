package io.lockonce.redis;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Runs scripts over connections of its own, so it neither waits for the application's Redis traffic nor joins its
 * transactions. No method blocks, and every stage ends in bounded time. A script may run twice, and one that failed may
 * have run.
 */
public interface ScriptRunner extends AutoCloseable {

    /** How long a reply may take before its connection is given up. */
    Duration TIMEOUT = Duration.ofSeconds(2);

    /**
     * Connects now rather than on first use. It fails with an {@link IllegalArgumentException} if a server refuses the
     * connection, or has settings that are unsafe for locks or records. Scripts are refused there until that changes.
     */
    CompletionStage<Void> connect();

    /**
     * Runs the script on the primary of its keys, and answers once enough replicas have its writes. The reply holds
     * {@code Long}s and {@code String}s.
     */
    default CompletionStage<List<Object>> run(ScriptCall call) {
        return run(call.keys().get(0), server -> call);
    }

    /** As {@link #run(ScriptCall)}, for a call that is made anew for each server that the key leads to. */
    CompletionStage<List<Object>> run(String key, Function<Server, ScriptCall> call);

    /** Returns, by the address of each primary, a hash tag that it serves: this text, and then a number. */
    CompletionStage<Map<String, String>> tagsByPrimary(String start);

    /** Listens to one channel as far as Redis allows; messages can be lost. Call it before anything else. */
    void subscribe(String channel, Consumer<String> listener);

    @Override
    void close();
}
