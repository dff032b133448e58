package io.lockonce.internal;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** Digests that every JDK has. */
public final class Digests {

    private Digests() {}

    /** Returns the digest in lower-case hexadecimal. */
    public static String hex(String algorithm, byte[] data) {
        return HexFormat.of().formatHex(of(algorithm).digest(data));
    }

    /** Returns a new digest. */
    public static MessageDigest of(String algorithm) {
        try {
            return MessageDigest.getInstance(algorithm);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
