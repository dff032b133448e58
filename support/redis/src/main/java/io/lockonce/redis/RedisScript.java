package io.lockonce.redis;

import io.lockonce.internal.Digests;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import org.springframework.core.io.ClassPathResource;

/**
 * A Lua script that replies with a list of integers and strings. A lone integer, which is cheaper for Redis, counts as
 * a list of one.
 *
 * @param sha the digest under which Redis caches it
 * @param batchPath see {@link #withBatchPath}; or empty
 */
public record RedisScript(String source, String sha, String batchPath) {

    private static final String MERGER = load(RedisScript.class, "merged.lua").source();

    /** Joins resources from the class's package into one script, shared functions first. */
    public static RedisScript load(Class<?> owner, String... resources) {
        StringBuilder source = new StringBuilder();
        for (String resource : resources) {
            try {
                source.append(new ClassPathResource(resource, owner).getContentAsString(StandardCharsets.UTF_8));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return of(source.toString(), "");
    }

    /**
     * Adds code that runs first when calls are merged, and may answer them all at once. It finds their number in {@code
     * RUNS}. If it does not return, this script runs for each.
     */
    public RedisScript withBatchPath(RedisScript code) {
        return new RedisScript(source, sha, code.source());
    }

    /** Returns the script that runs this one several times, as {@code merged.lua} describes. */
    RedisScript merged() {
        return of(
                "local RUNS = tonumber(table.remove(ARGV))\n" + batchPath + "local function run(KEYS, ARGV)\n" + source
                        + "\nend\n" + MERGER,
                "");
    }

    RedisScript after(String start) {
        return of(start + source, batchPath);
    }

    RedisScript batchPathAfter(String start) {
        return new RedisScript(source, sha, start + batchPath);
    }

    private static RedisScript of(String source, String batchPath) {
        return new RedisScript(source, Digests.hex("SHA-1", source.getBytes(StandardCharsets.UTF_8)), batchPath);
    }
}
