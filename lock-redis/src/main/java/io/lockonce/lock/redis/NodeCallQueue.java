package io.lockonce.lock.redis;

import io.lockonce.internal.Stages;
import io.lockonce.redis.ScriptCall;
import io.lockonce.redis.ScriptRunner;
import io.lockonce.redis.Server;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Sends one claim's calls to one RedLock node, one at a time. The claim goes on as soon as a majority answers, so a
 * slow node may still be busy with the last call. Only the newest call waits, so a stalled node gets no backlog.
 */
final class NodeCallQueue {

    private final ScriptRunner node;
    private final String key;
    private boolean busy;
    private boolean ended;
    private boolean doubtful;
    private @Nullable QueuedCall next;

    NodeCallQueue(ScriptRunner node, String key) {
        this.key = key;
        this.node = node;
    }

    CompletableFuture<List<Object>> send(Function<Server, ScriptCall> call) {
        return enqueue((server, unanswered) -> call.apply(server), false);
    }

    /** Sends the claim's last call. The function is told whether an earlier call may still arrive. */
    CompletableFuture<List<Object>> sendLast(BiFunction<Server, Boolean, ScriptCall> call) {
        return enqueue(call, true);
    }

    private CompletableFuture<List<Object>> enqueue(BiFunction<Server, Boolean, ScriptCall> call, boolean last) {
        QueuedCall queued = new QueuedCall(call, new CompletableFuture<>());
        QueuedCall dropped = queued;
        boolean start = false;
        synchronized (this) {
            if (!ended) {
                dropped = next;
                next = queued;
                ended = last;
                start = !busy;
                busy = true;
            }
        }
        if (dropped != null) {
            dropped.reply().completeExceptionally(new IllegalStateException("The node is behind with its replies"));
        }
        if (start) {
            advance(false);
        }
        return queued.reply();
    }

    private void advance(boolean failed) {
        QueuedCall queued;
        boolean unanswered;
        synchronized (this) {
            doubtful |= failed;
            unanswered = doubtful;
            queued = next;
            next = null;
            busy = queued != null;
        }
        if (queued != null) {
            Stages.relay(
                    Stages.call(() -> node.run(key, server -> queued.call().apply(server, unanswered)))
                            .whenComplete((reply, failure) -> advance(failure != null)),
                    queued.reply());
        }
    }

    private record QueuedCall(BiFunction<Server, Boolean, ScriptCall> call, CompletableFuture<List<Object>> reply) {}
}
