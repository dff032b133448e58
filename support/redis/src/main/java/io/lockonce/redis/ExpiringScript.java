package io.lockonce.redis;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * A script that writes keys which expire, in two forms. Where a key with a TTL could be evicted, the script gives it
 * none. It keeps the expiry in the value instead, and lists the key in an index for the {@link Sweeper}. Lua
 * variables hold the names of the index's keys, or nil. A batch path finds the form in {@code INDEXED}.
 */
public final class ExpiringScript {

    private final RedisScript withTtl;
    private final RedisScript withIndex;

    /** Creates both forms of the script, with a variable for each of {@link Sweeper.Indexes#keys}. */
    public ExpiringScript(RedisScript script, String... variables) {
        withTtl =
                script.after("local " + String.join(", ", variables) + "\n").batchPathAfter("local INDEXED = false\n");
        // A local KEYS, and no table.remove, are measurably faster.
        for (String variable : variables) {
            script = script.after("local " + variable + " = KEYS[#KEYS]; KEYS[#KEYS] = nil\n");
        }
        withIndex = script.after("local KEYS = KEYS\n").batchPathAfter("local INDEXED = true\n");
    }

    /** Returns the call that suits the server. The index must be in the slot of the keys. */
    public ScriptCall call(
            Server server,
            Supplier<List<String>> index,
            List<String> keys,
            List<String> arguments,
            Predicate<List<Object>> wrote) {
        if (!server.evictsKeysWithTtl()) {
            return new ScriptCall(withTtl, keys, arguments, wrote);
        }
        List<String> all = new ArrayList<>(keys.size() + 2);
        all.addAll(keys);
        all.addAll(index.get());
        return new ScriptCall(withIndex, all, arguments, wrote);
    }

    /** Returns the form for a call that creates no key, and so needs no index on any server. */
    public RedisScript withoutIndex() {
        return withTtl;
    }
}
