package io.lockonce.idempotent.internal.payload;

import io.lockonce.internal.Digests;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** SHA-256 in lower-case hex, which every store compares exactly, whatever its collation. */
public final class Sha256 {

    private static final String ALGORITHM = "SHA-256";

    private Sha256() {}

    /** Digests some parts, each after its length, so that no two lists of parts give the same text. */
    public static String of(@Nullable String... parts) {
        StringBuilder text = new StringBuilder();
        for (String part : parts) {
            text.append(part == null ? "-" : part.length() + ":" + part);
        }
        // Not UTF-8, which turns every lone surrogate into the same byte.
        ByteBuffer bytes = ByteBuffer.allocate(2 * text.length());
        bytes.asCharBuffer().put(text.toString());
        return of(bytes.array());
    }

    static MessageDigest newDigest() {
        return Digests.of(ALGORITHM);
    }

    static String of(byte[] bytes) {
        return Digests.hex(ALGORITHM, bytes);
    }

    /** Digests a stream, and closes it. */
    static String of(InputStream content) throws IOException {
        MessageDigest digest = newDigest();
        try (InputStream digesting = new DigestInputStream(content, digest)) {
            digesting.transferTo(OutputStream.nullOutputStream());
        }
        return HexFormat.of().formatHex(digest.digest());
    }
}
