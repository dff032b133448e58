package io.lockonce.lock.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockonce.internal.Digests;
import io.lockonce.internal.Keys;
import java.net.URLDecoder;
import java.util.HexFormat;

/** Names the node of each key. Running instances exclude each other only while these names stay the same. */
final class NodeLayout {

    /** One request carries many paths, and is limited to a megabyte. */
    private static final int MAX_NAME = 128;

    private static final int KEPT_BEFORE_DIGEST = 63;
    private static final HexFormat ESCAPE = HexFormat.of().withUpperCase();

    private final String root;

    NodeLayout(String namespace, String prefix) {
        root = (namespace.isEmpty() ? "" : "/" + namespace) + "/" + Keys.requireValidPrefix(prefix) + "/locks";
    }

    String root() {
        return root;
    }

    /** Returns the path of the node whose children are the key's holder and waiters. */
    String queue(String key) {
        byte[] bytes = key.getBytes(UTF_8);
        StringBuilder name = new StringBuilder();
        for (byte b : bytes) {
            // "." and ".." are not legal names.
            if (isPlain(b) || (b == '.' && !name.isEmpty())) {
                name.append((char) b);
            } else {
                name.append('%').append(ESCAPE.toHexDigits(b));
            }
        }
        if (name.length() > MAX_NAME) {
            name.setLength(KEPT_BEFORE_DIGEST);
            name.append('~').append(Digests.hex("SHA-256", bytes));
        }
        return root + "/" + name;
    }

    /** Tells whether the key cannot be read from this name or path, and so is kept as the node's data. */
    static boolean isShortened(String queue) {
        return queue.indexOf('~', queue.lastIndexOf('/') + 1) >= 0;
    }

    static String keyOf(String wholeName) {
        return URLDecoder.decode(wholeName, UTF_8);
    }

    private static boolean isPlain(byte b) {
        return b > 0 && (Character.isLetterOrDigit(b) || b == '-' || b == '_' || b == ':');
    }
}
