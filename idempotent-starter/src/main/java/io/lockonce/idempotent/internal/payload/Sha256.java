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
        Hasher hasher = new Hasher();
        for (String part : parts) {
            hasher.addUntagged(part);
        }
        return HexFormat.of().formatHex(hasher.finish());
    }

    static MessageDigest newDigest() {
        return Digests.of(ALGORITHM);
    }

    static String of(ByteBuffer bytes) {
        MessageDigest digest = newDigest();
        digest.update(bytes.duplicate());
        return HexFormat.of().formatHex(digest.digest());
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
