package io.lockonce.redis;

import io.lockonce.internal.Digests;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import org.springframework.core.io.ClassPathResource;

/** A Lua script that replies with a list of integers and strings. */
public final class RedisScript {

    private static final String MERGER = load(RedisScript.class, "merged.lua").source();

    private final String fastPath;
    private final String body;
    private final String source;
    private final String sha;

    private RedisScript(String fastPath, String body) {
        this.fastPath = fastPath;
        this.body = body;
        source = fastPath.isEmpty()
                ? body
                : "local RUNS, REPLIES = 1, {}\n" + fastPath + "if REPLIES[1] then return REPLIES[1] end\n" + body;
        sha = Digests.hex("SHA-1", source.getBytes(StandardCharsets.UTF_8));
    }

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
        return new RedisScript("", source.toString());
    }

    /**
     * Puts code for the common case in front of this script. Where calls are merged, it runs once for all of them, and
     * so can serve many with one command. It finds their number in {@code RUNS}, and their keys and arguments one run
     * after another. It puts the reply of each run that it has finished in {@code REPLIES}; this script does the rest.
     */
    public RedisScript withFastPath(RedisScript code) {
        return new RedisScript(code.source, body);
    }

    /** Returns the text that Redis runs. */
    public String source() {
        return source;
    }

    /** Returns the digest under which Redis caches the script. */
    public String sha() {
        return sha;
    }

    /** Returns the script that runs this one several times, as {@code merged.lua} describes. */
    RedisScript merged() {
        return new RedisScript(
                "",
                "local RUNS, REPLIES = tonumber(table.remove(ARGV)), {}\n" + fastPath
                        + "local function run(KEYS, ARGV)\n" + body + "\nend\n" + MERGER);
    }

    RedisScript after(String start) {
        return new RedisScript(fastPath, start + body);
    }
}
