package io.lockonce.redis;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * A script that writes keys which expire, in two forms. Where a key with a TTL could be evicted, the script gives it
 * none. It keeps the expiry in the value instead, and lists the key in an index for the {@link Sweeper}. The Lua
 * variable {@code INDEX} is the name of that index, or nil.
 */
public final class ExpiringScript {

    private final RedisScript withTtl;
    private final RedisScript withIndex;

    /** Creates both forms of the script. */
    public ExpiringScript(RedisScript script) {
        withTtl = script.after("local INDEX = nil\n");
        withIndex = script.after("local INDEX = KEYS[#KEYS]; KEYS[#KEYS] = nil\n");
    }

    /** Returns the call that suits the server. The index must be in the slot of the keys. */
    public ScriptCall call(
            Server server,
            Supplier<String> index,
            List<String> keys,
            List<String> arguments,
            Predicate<List<Object>> wrote) {
        if (!server.evictsKeysWithTtl()) {
            return new ScriptCall(withTtl, keys, arguments, wrote);
        }
        List<String> all = new ArrayList<>(keys.size() + 1);
        all.addAll(keys);
        all.add(index.get());
        return new ScriptCall(withIndex, all, arguments, wrote);
    }

    /** Returns the form for a call that creates no key, and so needs no index on any server. */
    public RedisScript withoutIndex() {
        return withTtl;
    }
}
