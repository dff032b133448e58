package io.lockonce.redis;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;

/**
 * One run of a script.
 *
 * @param keys one or more, all in the same slot
 * @param wrote tells from the reply whether the script made a write that replicas must acknowledge. A script that says
 *     so must write on a repeat too, or the acknowledgement would be for nothing.
 */
public record ScriptCall(RedisScript script, List<String> keys, List<String> arguments, Predicate<List<Object>> wrote) {

    private static final Predicate<List<Object>> HINT = reply -> false;

    /**
     * Returns a call whose reply is only a hint, and so is given without asking whether the server is still primary.
     */
    public static ScriptCall hint(RedisScript script, List<String> keys, List<String> arguments) {
        return new ScriptCall(script, keys, arguments, HINT);
    }

    boolean isHint() {
        return HINT.equals(wrote);
    }

    /** A call whose writes need no acknowledgement. */
    public ScriptCall(RedisScript script, List<String> keys, List<String> arguments) {
        this(script, keys, arguments, reply -> false);
    }

    List<String> byDigest() {
        return command("EVALSHA", script.sha());
    }

    List<String> inFull() {
        return command("EVAL", script.source());
    }

    private List<String> command(String name, String body) {
        List<String> words = new ArrayList<>(3 + keys.size() + arguments.size());
        Collections.addAll(words, name, body, String.valueOf(keys.size()));
        words.addAll(keys);
        words.addAll(arguments);
        return words;
    }
}
