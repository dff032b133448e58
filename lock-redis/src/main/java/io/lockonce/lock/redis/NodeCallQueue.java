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
 * One claim's calls to one RedLock node, one at a time, since a majority goes ahead while a slow node still works on
 * the last. Only the newest call waits its turn, so a stalled node builds up no backlog.
 */
final class NodeCallQueue {

    private final ScriptRunner node;
    private final String key;
    private boolean busy;
    private boolean ended;
    private boolean doubtful;
    private @Nullable Turn next;

    NodeCallQueue(ScriptRunner node, String key) {
        this.key = key;
        this.node = node;
    }

    CompletableFuture<List<Object>> send(Function<Server, ScriptCall> call) {
        return enqueue((server, unanswered) -> call.apply(server), false);
    }

    /** Sends a call that nothing follows. It is made knowing whether an earlier one may still arrive. */
    CompletableFuture<List<Object>> sendLast(BiFunction<Server, Boolean, ScriptCall> call) {
        return enqueue(call, true);
    }

    private CompletableFuture<List<Object>> enqueue(BiFunction<Server, Boolean, ScriptCall> call, boolean last) {
        Turn turn = new Turn(call, new CompletableFuture<>());
        Turn dropped = turn;
        boolean start = false;
        synchronized (this) {
            if (!ended) {
                dropped = next;
                next = turn;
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
        return turn.reply();
    }

    private void advance(boolean failed) {
        Turn turn;
        boolean unanswered;
        synchronized (this) {
            doubtful |= failed;
            unanswered = doubtful;
            turn = next;
            next = null;
            busy = turn != null;
        }
        if (turn != null) {
            Stages.relay(
                    Stages.call(() -> node.run(key, server -> turn.call().apply(server, unanswered)))
                            .whenComplete((reply, failure) -> advance(failure != null)),
                    turn.reply());
        }
    }

    private record Turn(BiFunction<Server, Boolean, ScriptCall> call, CompletableFuture<List<Object>> reply) {}
}
