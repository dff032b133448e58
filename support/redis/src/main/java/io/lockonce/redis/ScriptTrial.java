package io.lockonce.redis;

import io.lockonce.internal.StartUp;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Tries a store's scripts at start-up, so that an old server, a missing permission or a proxy's limit shows then and
 * not under contention. All steps run in one call of {@code trial.lua}, which leaves nothing behind.
 */
public final class ScriptTrial {

    private static final String DRIVER =
            RedisScript.load(ScriptTrial.class, "trial.lua").source();

    /** No server has this digest, so both {@code EVALSHA} and {@code EVAL} are tried. */
    private static final String UNKNOWN_DIGEST = "0".repeat(40);

    private static final int FIRST_STEP = 3;

    private final String keyPattern;
    private final List<String> commands;
    private final String channel;
    private final List<Step> steps = new ArrayList<>();

    private record Step(String name, ScriptCall call, Predicate<Object> expected) {}

    /**
     * Creates a trial with no steps.
     *
     * @param keyPattern covers the store's keys, for a message about an ACL
     * @param commands all that the store's scripts may need, even on a path that no step takes
     * @param channel one like those that the scripts publish on, or empty
     */
    public ScriptTrial(String keyPattern, List<String> commands, String channel) {
        this.keyPattern = keyPattern;
        this.commands = commands;
        this.channel = channel;
    }

    /**
     * Runs a trial on each primary. It fails with an {@link IllegalArgumentException} if a server is unfit, and
     * otherwise as any call does.
     *
     * @param trials makes the trial for a server, with this hash tag in all its keys. No real key has that tag.
     */
    public static CompletableFuture<Void> run(ScriptRunner redis, BiFunction<String, Server, ScriptTrial> trials) {
        return redis.tagsByPrimary("trial-")
                .thenCompose(tags -> StartUp.all(tags.entrySet().stream()
                        .map(primary -> runOn(redis, "Redis at " + primary.getKey(), primary.getValue(), trials))
                        .toList()))
                .toCompletableFuture();
    }

    /** Returns an argument that stands for a value in an earlier step's reply. Both are counted from 1. */
    public static String replyOf(int step, int value) {
        return "<" + step + "." + value + ">";
    }

    /** Adds a step. {@code expected} is given the first value of its reply, or an empty string if there is none. */
    public ScriptTrial step(String name, ScriptCall call, Predicate<Object> expected) {
        steps.add(new Step(name, call, expected));
        return this;
    }

    /** Adds a step whose reply says nothing. */
    public ScriptTrial step(String name, ScriptCall call) {
        return step(name, call, value -> true);
    }

    private static CompletionStage<Void> runOn(
            ScriptRunner redis, String server, String tag, BiFunction<String, Server, ScriptTrial> trials) {
        AtomicReference<ScriptTrial> used = new AtomicReference<>();
        return redis.run("{" + tag + "}", primary -> {
                    ScriptTrial trial = trials.apply(tag, primary);
                    used.set(trial);
                    return trial.asOneCall();
                })
                .exceptionallyCompose(failure -> {
                    ScriptTrial trial = used.get();
                    return CompletableFuture.failedFuture(
                            trial == null ? failure : StartUpErrors.ofScript(server, failure, trial.fullGrant()));
                })
                .thenAccept(reply -> Objects.requireNonNull(used.get()).check(server, reply));
    }

    private ScriptCall asOneCall() {
        List<RedisScript> scripts =
                steps.stream().map(step -> step.call().script()).distinct().toList();
        List<String> keys = steps.stream()
                .flatMap(step -> step.call().keys().stream())
                .distinct()
                .toList();
        List<String> arguments = new ArrayList<>(List.of(String.join(" ", commands), channel));
        for (Step step : steps) {
            ScriptCall call = step.call();
            arguments.add(String.valueOf(scripts.indexOf(call.script()) + 1));
            arguments.add(String.valueOf(call.keys().size()));
            call.keys().forEach(key -> arguments.add(String.valueOf(keys.indexOf(key) + 1)));
            arguments.add(String.valueOf(call.arguments().size()));
            arguments.addAll(call.arguments());
        }
        String source = scripts.stream()
                .map(script -> "function(KEYS, ARGV)\n" + script.source() + "\nend,\n")
                .collect(Collectors.joining("", "local SCRIPTS = {\n", "}\n" + DRIVER));
        // Nothing is left for a replica to keep. Each new connection has tried WAIT already.
        return ScriptCall.hint(new RedisScript(source, UNKNOWN_DIGEST, ""), keys, arguments);
    }

    private void check(String server, List<Object> reply) {
        if (!reply.get(1).equals("")) {
            WakeUps.warn(channel, (String) reply.get(1));
        }
        if (!reply.get(0).equals("")) {
            throw StartUpErrors.ofCommands(server, List.of(((String) reply.get(0)).split(" ")));
        } else if (!reply.get(2).equals("")) {
            throw StartUpErrors.ofStep(server, (String) reply.get(2), fullGrant());
        }
        for (int i = 0; i < steps.size(); i++) {
            Object value = reply.get(FIRST_STEP + i);
            if (!steps.get(i).expected().test(value)) {
                throw StartUpErrors.ofAnswer(server, steps.get(i).name(), value);
            }
        }
    }

    private String fullGrant() {
        return "~" + keyPattern + " "
                + StartUpErrors.grant(Stream.concat(Stream.of("EVAL", "EVALSHA"), commands.stream())
                        .toList());
    }
}
