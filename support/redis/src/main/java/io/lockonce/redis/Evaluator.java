package io.lockonce.redis;

import io.lockonce.internal.Stages;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates scripts over one connection. Calls that come together share a write to the socket. Where one server has
 * every key, calls of one script also share a command, which halves the work of both sides.
 */
final class Evaluator {

    private static final List<String> ASKING = List.of("ASKING");
    private static final int MOST_MERGED = 128;
    private static final int LONGEST_MERGED_ARGUMENT = 2_000;

    private final ServerConnection connection;
    private final Batches<Pending> batches = new Batches<>(this::write);
    private final Map<RedisScript, RedisScript> mergedForms = new ConcurrentHashMap<>();
    private volatile boolean merging;

    private record Pending(ScriptCall call, CompletableFuture<List<Object>> reply) {}

    Evaluator(ServerConnection connection, boolean merging) {
        this.connection = connection;
        this.merging = merging;
    }

    CompletableFuture<List<Object>> run(ScriptCall call) {
        Pending pending = new Pending(call, new CompletableFuture<>());
        batches.add(pending);
        return pending.reply();
    }

    /** {@code asking} says that the call was sent here for a slot that is on its way to this server. */
    CompletableFuture<List<Object>> runAlone(ScriptCall call, boolean asking) {
        Function<List<String>, CompletableFuture<List<Object>>> send =
                command -> connection.call(asking ? List.of(ASKING, command) : List.of(command));
        return send.apply(call.byDigest())
                .exceptionallyCompose(failure -> RedisErrors.isMissingScript(failure)
                        ? send.apply(call.inFull())
                        : CompletableFuture.failedFuture(failure));
    }

    private List<CompletableFuture<List<Object>>> write(List<Pending> calls) {
        List<List<Pending>> groups = calls.size() == 1 ? List.of(calls) : group(calls);
        List<ScriptCall> sent = new ArrayList<>(groups.size());
        List<List<String>> commands = new ArrayList<>(groups.size());
        for (List<Pending> group : groups) {
            ScriptCall call = group.size() == 1 ? group.get(0).call() : merge(group);
            sent.add(call);
            commands.add(call.byDigest());
        }
        List<CompletableFuture<List<Object>>> replies = connection.sendOrFail(commands);
        for (int i = 0; i < groups.size(); i++) {
            List<Pending> group = groups.get(i);
            ScriptCall call = sent.get(i);
            replies.get(i).whenComplete((reply, failure) -> {
                if (failure != null && RedisErrors.isMissingScript(failure)) {
                    connection
                            .call(List.of(call.inFull()))
                            .whenComplete((second, again) -> answer(group, second, again));
                } else {
                    connection.closeIfBrokenBy(failure);
                    answer(group, reply, failure);
                }
            });
        }
        return replies;
    }

    /** The calls of one script keep their order. */
    private List<List<Pending>> group(List<Pending> calls) {
        List<List<Pending>> groups = new ArrayList<>(2);
        Map<RedisScript, List<Pending>> open = new HashMap<>(4);
        for (Pending pending : calls) {
            RedisScript script = pending.call().script();
            List<Pending> group = open.get(script);
            boolean small = merging && isSmall(pending.call());
            if (group == null || group.size() == MOST_MERGED || !small || !isAlike(group.get(0), pending)) {
                group = new ArrayList<>();
                groups.add(group);
                open.put(script, small ? group : null);
            }
            group.add(pending);
        }
        return groups;
    }

    private static boolean isAlike(Pending one, Pending other) {
        return one.call().keys().size() == other.call().keys().size()
                && one.call().arguments().size() == other.call().arguments().size();
    }

    private static boolean isSmall(ScriptCall call) {
        for (String argument : call.arguments()) {
            if (argument.length() > LONGEST_MERGED_ARGUMENT) {
                return false;
            }
        }
        return true;
    }

    private ScriptCall merge(List<Pending> group) {
        List<String> keys = new ArrayList<>(6 * group.size());
        List<String> arguments = new ArrayList<>(6 * group.size());
        for (Pending pending : group) {
            keys.addAll(pending.call().keys());
            arguments.addAll(pending.call().arguments());
        }
        arguments.add(String.valueOf(group.size()));
        return new ScriptCall(
                mergedForms.computeIfAbsent(group.get(0).call().script(), RedisScript::merged), keys, arguments);
    }

    /** A call that may have failed for another's fault is run again alone, so that only its own can fail it. */
    private void answer(List<Pending> group, @Nullable List<Object> reply, @Nullable Throwable failure) {
        if (failure != null) {
            boolean again = group.size() > 1 && connection.isOpen();
            if (RedisErrors.reply(failure).startsWith("CROSSSLOT")) {
                merging = false;
            }
            group.forEach(pending -> Stages.relay(
                    again ? runAlone(pending.call(), false) : CompletableFuture.failedFuture(failure),
                    pending.reply()));
        } else if (group.size() == 1) {
            group.get(0).reply().complete(reply);
        } else {
            split(group, Objects.requireNonNull(reply));
        }
    }

    private void split(List<Pending> group, List<Object> replies) {
        int next = 0;
        for (Pending pending : group) {
            int length = ((Long) replies.get(next++)).intValue();
            if (length < 0) {
                Stages.relay(runAlone(pending.call(), false), pending.reply());
            } else {
                pending.reply().complete(replies.subList(next, next + length));
                next += length;
            }
        }
    }
}
