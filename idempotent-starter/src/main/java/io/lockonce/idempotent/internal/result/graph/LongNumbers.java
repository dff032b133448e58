package io.lockonce.idempotent.internal.result.graph;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import org.springframework.util.Assert;

/** Reads what {@code toString()} makes of a number. The JDK's constructors take quadratic time for a long one. */
final class LongNumbers {

    /** Up to this length, the JDK is quicker. */
    private static final int SHORT = 512;

    private LongNumbers() {}

    static BigDecimal parseDecimal(String text) {
        if (text.length() <= SHORT) {
            return new BigDecimal(text);
        }
        int mark = text.indexOf('E');
        long exponent = mark < 0 ? 0 : Long.parseLong(text.substring(mark + 1));
        String figures = mark < 0 ? text : text.substring(0, mark);
        int point = figures.indexOf('.');
        String whole = point < 0 ? figures : figures.substring(0, point);
        String fraction = point < 0 ? "" : figures.substring(point + 1);
        return new BigDecimal(parseInteger(whole + fraction), Math.toIntExact(fraction.length() - exponent));
    }

    static BigInteger parseInteger(String text) {
        if (text.length() <= SHORT) {
            return new BigInteger(text);
        }
        int start = text.startsWith("-") ? 1 : 0;
        Assert.isTrue(text.chars().skip(start).allMatch(Character::isDigit), "The stored number is malformed");
        // At each level, ten to the power of SHORT << level.
        List<BigInteger> powers = new ArrayList<>(List.of(BigInteger.TEN.pow(SHORT)));
        while ((long) SHORT << powers.size() < text.length()) {
            powers.add(powers.get(powers.size() - 1).pow(2));
        }
        BigInteger magnitude = parse(text, start, text.length(), powers, powers.size() - 1);
        return start == 0 ? magnitude : magnitude.negate();
    }

    /** Joins two halves by one multiplication, which the JDK does in less than quadratic time. */
    private static BigInteger parse(String text, int start, int end, List<BigInteger> powers, int level) {
        if (level < 0) {
            return new BigInteger(text.substring(start, end));
        }
        int split = end - (SHORT << level);
        if (split <= start) {
            return parse(text, start, end, powers, level - 1);
        }
        return parse(text, start, split, powers, level - 1)
                .multiply(powers.get(level))
                .add(parse(text, split, end, powers, level - 1));
    }
}
