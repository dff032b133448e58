package io.lockonce.idempotent.internal.payload;

import java.math.BigDecimal;
import java.math.BigInteger;

/**
 * A number without trailing zeros, so that 10.5 and 10.50 are equal. {@code stripTrailingZeros} would take quadratic
 * time.
 *
 * @param digits with a minus sign if it is negative
 * @param exponent the power of ten that they are multiplied by
 */
record Decimal(String digits, long exponent) {

    /** Just over 300,000 digits. */
    private static final int MAX_BITS = 1_000_000;

    /** The number must be finite. */
    static Decimal of(Number number) {
        if (number instanceof Integer || number instanceof Long) {
            return of(number.toString(), 0);
        }
        BigDecimal decimal = number instanceof BigDecimal exact
                ? exact
                : number instanceof BigInteger whole ? new BigDecimal(whole) : new BigDecimal(number.toString());
        BigInteger unscaled = decimal.unscaledValue();
        // A long is much quicker to write.
        String digits = unscaled.bitLength() < Long.SIZE ? Long.toString(unscaled.longValue()) : unscaled.toString();
        return of(digits, decimal.scale());
    }

    private static Decimal of(String digits, int scale) {
        if (digits.equals("0")) {
            return new Decimal(digits, 0);
        }
        int end = digits.length();
        while (digits.charAt(end - 1) == '0') {
            end--;
        }
        return new Decimal(digits.substring(0, end), (long) digits.length() - end - scale);
    }

    /**
     * Returns about how many characters could be hashed while the JDK finds this number's digits. That grows faster
     * than their count, so it throws if there are too many.
     */
    static long workOf(Number number) {
        int bits = number instanceof BigDecimal exact
                ? exact.unscaledValue().bitLength()
                : number instanceof BigInteger whole ? whole.bitLength() : 0;
        if (bits > MAX_BITS) {
            throw new IllegalArgumentException("it has a number with over 300,000 digits");
        }
        return (long) (bits * Math.sqrt(bits) / 16);
    }

    String inFormatTwo() {
        return digits.equals("0") ? digits : digits + "e" + exponent;
    }

    /** Returns what {@link BigDecimal#toString} would. */
    String inFormatOne() {
        if (exponent == 0) {
            return digits;
        }
        String sign = digits.startsWith("-") ? "-" : "";
        String figures = digits.substring(sign.length());
        long magnitude = figures.length() - 1 + exponent;
        if (exponent > 0 || magnitude < -6) {
            String fraction = figures.length() > 1 ? "." + figures.substring(1) : "";
            return sign + figures.charAt(0) + fraction + (magnitude > 0 ? "E+" : "E") + magnitude;
        }
        int point = (int) magnitude + 1;
        return point > 0
                ? sign + figures.substring(0, point) + "." + figures.substring(point)
                : sign + "0." + "0".repeat(-point) + figures;
    }
}
