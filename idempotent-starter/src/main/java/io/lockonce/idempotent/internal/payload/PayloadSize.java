package io.lockonce.idempotent.internal.payload;

import java.io.File;
import java.net.URI;
import java.net.URL;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.BitSet;

/** Counts how much of a payload has been read, and throws an {@link IllegalArgumentException} at each limit. */
final class PayloadSize {

    private static final int MAX_DEPTH = 600;
    private static final int MAX_VALUES = 10_000_000;
    private static final int MAX_CHARACTERS = 1_000_000_000;

    /** A value takes about as long to read as this many characters. */
    private static final int WORK_PER_VALUE = 64;

    /** A part with no more work than this is quick to copy or to read again. */
    static final int LITTLE_WORK = 64 * WORK_PER_VALUE;

    private long values;
    private long characters;

    static void requireDepth(int depth) {
        if (depth > MAX_DEPTH) {
            throw new IllegalArgumentException("it is over 600 levels deep");
        }
    }

    void addValues(long count) {
        values += count;
        if (values > MAX_VALUES) {
            throw new IllegalArgumentException("it has over 10 million values");
        }
    }

    /** Adds the length of a value that can be of any length, such as a text, and tells whether it is one. */
    boolean addLengthOf(Object value) {
        long length = lengthOf(value);
        if (length < 0) {
            return false;
        }
        characters += length;
        if (characters > MAX_CHARACTERS) {
            throw new IllegalArgumentException("it has over 1 billion characters and bytes");
        }
        return true;
    }

    long values() {
        return values;
    }

    /** Returns the work so far, measured in characters. */
    long work() {
        return values * WORK_PER_VALUE + characters;
    }

    private static long lengthOf(Object value) {
        if (value instanceof Number number) {
            return Decimal.workOf(number);
        } else if (value instanceof CharSequence text) {
            return text.length();
        } else if (value instanceof byte[] bytes) {
            return bytes.length;
        } else if (value instanceof ByteBuffer bytes) {
            return bytes.remaining();
        } else if (value instanceof BitSet bits) {
            // Its text lists the index of each bit that is set.
            return bits.length() / Long.SIZE + 10L * bits.cardinality();
        }
        boolean address =
                value instanceof URI || value instanceof URL || value instanceof File || value instanceof Path;
        return address ? value.toString().length() : -1;
    }
}
