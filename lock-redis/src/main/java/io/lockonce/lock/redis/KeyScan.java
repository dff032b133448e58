package io.lockonce.lock.redis;

import io.lockonce.internal.Keys;
import io.lockonce.internal.Stages;
import io.lockonce.lock.spi.KeyPage;
import io.lockonce.redis.RedisScript;
import io.lockonce.redis.ScriptCall;
import io.lockonce.redis.ScriptRunner;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * One page of the locks on a set of servers, by {@code SCAN}, one server after the other. A cursor is the first group
 * that a server has, a digest of that server's id, and the server's own cursor.
 */
final class KeyScan {

    private static final RedisScript SCAN = RedisScript.load(KeyScan.class, "scan.lua");
    private static final RedisScript SERVER = RedisScript.load(KeyScan.class, "server.lua");
    private static final Pattern CURSOR = Pattern.compile("([0-9]{1,3})-([0-9a-f]*)-([0-9]{1,20})");
    private static final String START = "0";

    /** Among many other keys a page ends early, having looked at about 100,000 names. */
    private static final int MAX_STEPS = 100;

    private static final int MAX_STRIDE = 1_000;

    private final ScriptRunner redis;
    private final KeyLayout layout;
    private final int size;
    private final List<String> groups;
    private final List<Object> servers;

    // One step at a time touches this.
    private final Set<String> found = new TreeSet<>();

    private KeyScan(ScriptRunner redis, KeyLayout layout, int size, List<Object> servers) {
        this.redis = redis;
        this.layout = layout;
        this.size = size;
        this.servers = servers;
        groups = layout.fences();
    }

    static CompletableFuture<KeyPage> page(ScriptRunner redis, KeyLayout layout, String cursor, int size) {
        Matcher parts = CURSOR.matcher(cursor.isEmpty() ? "0--" + START : cursor);
        if (!parts.matches()
                || Integer.parseInt(parts.group(1)) >= layout.fences().size()) {
            throw unknown(cursor);
        }
        return RedisRefusals.forEngine(Stages.each(
                        layout.fences(),
                        group -> redis.run(new ScriptCall(SERVER, List.of(group), List.of()))
                                .thenApply(reply -> reply.get(0)))
                .thenCompose(servers -> new KeyScan(redis, layout, size, servers)
                        .resume(Integer.parseInt(parts.group(1)), parts.group(2), parts.group(3))));
    }

    static IllegalArgumentException unknown(String cursor) {
        return new IllegalArgumentException("No page of this backend gave the cursor " + Keys.quote(cursor) + ".");
    }

    private CompletionStage<KeyPage> resume(int group, String server, String position) {
        if (!server.isEmpty() && !server.equals(digest(group))) {
            throw new IllegalArgumentException("The server that gave this cursor has been replaced. Start again.");
        }
        return step(group, position, size, 1);
    }

    private String digest(int group) {
        return Integer.toHexString(servers.get(group).hashCode());
    }

    private CompletionStage<KeyPage> step(int group, String position, int stride, int steps) {
        ScriptCall call = new ScriptCall(
                SCAN, List.of(groups.get(group)), List.of(position, layout.anyLock(), String.valueOf(stride)));
        return redis.run(call).thenCompose(reply -> {
            reply.stream()
                    .skip(1)
                    .flatMap(name -> layout.keyIfLock((String) name).stream())
                    .filter(key ->
                            servers.get(groups.indexOf(layout.fence(key))).equals(servers.get(group)))
                    .forEach(found::add);
            String next = (String) reply.get(0);
            int nextGroup = next.equals(START) ? firstOfNextServer(group) : group;
            if (nextGroup < 0 || found.size() >= size || steps == MAX_STEPS) {
                return CompletableFuture.completedFuture(new KeyPage(
                        List.copyOf(found), nextGroup < 0 ? null : nextGroup + "-" + digest(nextGroup) + "-" + next));
            }
            return step(
                    nextGroup,
                    next,
                    reply.size() * 4 <= size + 4 ? Math.min(stride * 2, MAX_STRIDE) : stride,
                    steps + 1);
        });
    }

    private int firstOfNextServer(int group) {
        return IntStream.range(group + 1, servers.size())
                .filter(later -> servers.indexOf(servers.get(later)) == later)
                .findFirst()
                .orElse(-1);
    }
}
