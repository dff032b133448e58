package io.lockonce.redis;

import io.lockonce.internal.Digests;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import org.springframework.core.io.ClassPathResource;

/**
 * A Lua script that replies with a list of integers and strings.
 *
 * @param sha the digest under which Redis caches it
 */
public record RedisScript(String source, String sha) {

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
        return of(source.toString());
    }

    /** Returns the script that runs this one several times, as {@code merged.lua} describes. */
    RedisScript merged() {
        return of("local function run(KEYS, ARGV)\n" + source + "\nend\n" + MERGER);
    }

    RedisScript after(String start) {
        return of(start + source);
    }

    private static RedisScript of(String source) {
        return new RedisScript(source, Digests.hex("SHA-1", source.getBytes(StandardCharsets.UTF_8)));
    }
}
