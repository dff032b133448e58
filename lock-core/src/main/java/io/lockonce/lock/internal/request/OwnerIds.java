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
 *
 * <p>An id has at most 64 characters, so long names get a compact form. There, instance and counter are one number of
 * 12 digits, which counts up from a random start. A host that begins with the application's name, as a pod's does,
 * leaves that out: {@code billing.-7d9f8b6c5d-x2k4q}.
 */
public final class OwnerIds {

    /** What is left of an owner's 64 characters beside the dots, the instance and 10^14 claims. */
    private static final int ORIGIN_CHARS = 38;

    private static final int INSTANCE_BITS = 72;

    /** What is left beside the dots and the compact form's number. */
    private static final int COMPACT_ORIGIN_CHARS = 49;

    /** What an application keeps if its host must be cut anyway. */
    private static final int APPLICATION_CHARS = 16;

    // In base 36, any start in this range has 12 digits, and still has after 10^17 claims.
    private static final long LOWEST_START = 200_000_000_000_000_000L;
    private static final long HIGHEST_START = 4_600_000_000_000_000_000L;
    private static final int HALF_DIGITS = 6;

    private static final Pattern FORM = Pattern.compile("([A-Za-z0-9-]+)\\.([A-Za-z0-9-]+)\\.([a-z0-9]+)\\.[a-z0-9]+");

    private final String prefix;
    private final boolean compact;
    private final AtomicLong claims = new AtomicLong();

    public OwnerIds(String application, String host) {
        String name = plain(application);
        String machine = plain(host.matches("[A-Za-z].*") ? host.split("\\.", 2)[0] : host);
        SecureRandom random = new SecureRandom();
        compact = name.length() + machine.length() > ORIGIN_CHARS;
        if (compact) {
            prefix = compactOrigin(name, machine) + ".";
            claims.set(random.nextLong(LOWEST_START, HIGHEST_START));
        } else {
            prefix = name + "." + machine + "." + new BigInteger(INSTANCE_BITS, random).toString(Character.MAX_RADIX)
                    + ".";
        }
    }

    /** The host comes first, since an operator needs its exact name to find it. */
    private static String compactOrigin(String name, String machine) {
        if (machine.startsWith(name + "-") && machine.length() <= COMPACT_ORIGIN_CHARS) {
            return name + "." + machine.substring(name.length());
        }
        int room =
                machine.length() < COMPACT_ORIGIN_CHARS ? COMPACT_ORIGIN_CHARS - machine.length() : APPLICATION_CHARS;
        String start = name.substring(0, Math.min(name.length(), room));
        // The hosts of one application differ at the end.
        String end = machine.substring(Math.max(0, machine.length() + start.length() - COMPACT_ORIGIN_CHARS));
        return start + "." + end.replaceFirst("^-+(?=.)", "");
    }

    public String next() {
        String number = Long.toString(claims.incrementAndGet(), Character.MAX_RADIX);
        return compact
                ? prefix + number.substring(0, HALF_DIGITS) + "." + number.substring(HALF_DIGITS)
                : prefix + number;
    }

    /** Where a claim comes from. */
    public record Origin(String application, String host) {}

    /** Reads an id. One of another form, such as Redisson's, has no origin. */
    public static Optional<Origin> originOf(String owner) {
        Matcher parts = FORM.matcher(owner);
        if (!parts.matches()) {
            return Optional.empty();
        }
        String application = parts.group(1);
        boolean leftOut =
                parts.group(3).length() == HALF_DIGITS && parts.group(2).startsWith("-");
        return Optional.of(new Origin(application, leftOut ? application + parts.group(2) : parts.group(2)));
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
