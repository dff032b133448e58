package io.lockonce.idempotent.internal.payload;

import java.nio.ByteBuffer;
import java.security.MessageDigest;

/** Feeds tagged, length-prefixed parts to SHA-256, so that no two sequences of parts give the same input. */
final class Hasher {

    private final MessageDigest digest = Sha256.newDigest();
    private final ByteBuffer buffer = ByteBuffer.allocate(128);

    Hasher add(char tag, long number) {
        room(Byte.BYTES + Long.BYTES).put((byte) tag).putLong(number);
        return this;
    }

    /** As UTF-16, since UTF-8 turns every lone surrogate into the same byte. */
    Hasher add(char tag, CharSequence text) {
        add(tag, text.length());
        for (int i = 0; i < text.length(); i++) {
            room(Character.BYTES).putChar(text.charAt(i));
        }
        return this;
    }

    Hasher add(char tag, ByteBuffer bytes) {
        add(tag, bytes.remaining());
        flush();
        digest.update(bytes.duplicate());
        return this;
    }

    ByteBuffer finish() {
        flush();
        return ByteBuffer.wrap(digest.digest());
    }

    private ByteBuffer room(int bytes) {
        if (buffer.remaining() < bytes) {
            flush();
        }
        return buffer;
    }

    private void flush() {
        digest.update(buffer.flip());
        buffer.clear();
    }
}
