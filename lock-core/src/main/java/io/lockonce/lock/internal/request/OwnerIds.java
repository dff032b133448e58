package io.lockonce.lock.internal.request;

import io.lockonce.internal.Keys;
import java.math.BigInteger;
import java.security.SecureRandom;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Makes the ids of claims: {@code application.host.instance.counter}. Since the id itself says where a claim comes
 * from, every store can tell without a further write, and so can anyone who looks into one.
 */
public final class OwnerIds {

    /** What is left of an owner's 64 characters beside the dots, the instance and 10^14 claims. */
    private static final int ORIGIN_CHARS = 38;

    private static final int HOST_CHARS = 22;
    private static final int INSTANCE_BITS = 72;
    private static final Pattern FORM = Pattern.compile("([A-Za-z0-9-]+)\\.([A-Za-z0-9-]+)\\.[a-z0-9]+\\.[a-z0-9]+");

    private final String prefix;
    private final AtomicLong claims = new AtomicLong();

    public OwnerIds(String application, String host) {
        String name = plain(application);
        String machine = plain(host.matches("[A-Za-z].*") ? host.split("\\.", 2)[0] : host);
        name = name.substring(0, Math.min(name.length(), ORIGIN_CHARS - Math.min(machine.length(), HOST_CHARS)));
        // The hosts of one application differ at the end.
        machine = machine.substring(Math.max(0, machine.length() + name.length() - ORIGIN_CHARS));
        prefix = name + "." + machine + "."
                + new BigInteger(INSTANCE_BITS, new SecureRandom()).toString(Character.MAX_RADIX) + ".";
    }

    public String next() {
        return prefix + Long.toString(claims.incrementAndGet(), Character.MAX_RADIX);
    }

    /** Where a claim comes from. */
    public record Origin(String application, String host) {}

    /** Reads an id. One of another form, such as Redisson's, has no origin. */
    public static Optional<Origin> originOf(String owner) {
        Matcher parts = FORM.matcher(owner);
        return parts.matches() ? Optional.of(new Origin(parts.group(1), parts.group(2))) : Optional.empty();
    }

    public static String describe(String owner) {
        return originOf(owner)
                .map(origin -> origin.application() + " on " + origin.host() + " (" + owner + ")")
                .orElseGet(() -> Keys.quote(owner));
    }

    private static String plain(String text) {
        return text.isEmpty() ? "unknown" : text.replaceAll("[^A-Za-z0-9]", "-");
    }
}
