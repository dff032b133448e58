package io.lockonce.idempotent.internal.payload;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import org.jspecify.annotations.Nullable;

/** Feeds length-prefixed parts to SHA-256, so that no two sequences of parts give the same input. */
final class Hasher {

    private final MessageDigest digest = Sha256.newDigest();
    private final byte[] buffer = new byte[256];
    private int used;
    private @Nullable Hasher inner;

    /** Returns the hasher for a part of what this one reads. Each part gets the same, so it must be finished first. */
    Hasher inner() {
        if (inner == null) {
            inner = new Hasher();
        }
        return inner;
    }

    Hasher add(char tag, long number) {
        makeRoom(Byte.BYTES + Long.BYTES);
        int at = used;
        buffer[at++] = (byte) tag;
        for (int shift = Long.SIZE - Byte.SIZE; shift >= 0; shift -= Byte.SIZE) {
            buffer[at++] = (byte) (number >>> shift);
        }
        used = at;
        return this;
    }

    Hasher add(char tag, CharSequence text) {
        return add(tag, text.length()).addCharacters(text);
    }

    Hasher add(char tag, ByteBuffer bytes) {
        add(tag, bytes.remaining());
        flush();
        digest.update(bytes.duplicate());
        return this;
    }

    /** Adds the digest of a part. */
    Hasher addDigest(byte[] part) {
        add('#', part.length).makeRoom(part.length);
        System.arraycopy(part, 0, buffer, used, part.length);
        used += part.length;
        return this;
    }

    /** Adds a part as record ids and format 1 have it: with no tag, and with its length in digits. */
    Hasher addUntagged(@Nullable CharSequence part) {
        if (part == null) {
            return addCharacter('-');
        }
        return addDigits(part.length()).addCharacter(':').addCharacters(part);
    }

    /** Returns the digest, and starts a new one. */
    byte[] finish() {
        flush();
        return digest.digest();
    }

    /** Saves the work of a digest that nobody needs. No later one from this hasher means anything. */
    void abandon() {
        used = 0;
    }

    private Hasher addDigits(int number) {
        if (number >= 10) {
            addDigits(number / 10);
        }
        return addCharacter((char) ('0' + number % 10));
    }

    private Hasher addCharacter(char character) {
        makeRoom(Character.BYTES);
        put(used, character);
        used += Character.BYTES;
        return this;
    }

    private Hasher addCharacters(CharSequence text) {
        if (text instanceof JoinedText joined) {
            return addCharacters(joined.first()).addCharacters(joined.second());
        }
        int length = text.length();
        int next = 0;
        while (next < length) {
            makeRoom(Character.BYTES);
            int at = used;
            int end = next + Math.min(length - next, (buffer.length - at) / Character.BYTES);
            for (; next < end; next++, at += Character.BYTES) {
                put(at, text.charAt(next));
            }
            used = at;
        }
        return this;
    }

    /** As UTF-16, since UTF-8 turns every lone surrogate into the same byte. */
    private void put(int at, char character) {
        buffer[at] = (byte) (character >>> Byte.SIZE);
        buffer[at + 1] = (byte) character;
    }

    private void makeRoom(int bytes) {
        if (buffer.length - used < bytes) {
            flush();
        }
    }

    private void flush() {
        digest.update(buffer, 0, used);
        used = 0;
    }
}
