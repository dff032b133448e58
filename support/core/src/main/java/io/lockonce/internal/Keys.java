package io.lockonce.internal;

import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The rules for text that users supply as a key. */
public final class Keys {

    private static final int MAX_BYTES = 1024;
    private static final int MAX_QUOTED_CHARS = 200;
    private static final Pattern PREFIX = Pattern.compile("[A-Za-z0-9_][A-Za-z0-9_.:-]{0,99}");

    private Keys() {}

    /** Returns the key, or throws an {@link IllegalArgumentException} that calls it {@code what}. */
    public static String requireValid(String what, @Nullable String key) {
        if (key == null || key.isBlank()) {
            throw new IllegalArgumentException("The " + what + " is " + (key == null ? "null." : "blank."));
        }
        if (key.length() > MAX_BYTES || key.getBytes(StandardCharsets.UTF_8).length > MAX_BYTES) {
            throw new IllegalArgumentException("The " + what + " " + quote(key)
                    + " is longer than 1,024 bytes in UTF-8. Use an id or a digest of it.");
        }
        // UTF-8 turns every lone surrogate into '?', which would merge different keys.
        if (hasLoneSurrogate(key)) {
            throw new IllegalArgumentException(
                    "The " + what + " " + quote(key) + " contains half of a surrogate pair. Was it cut short?");
        }
        return key;
    }

    private static boolean hasLoneSurrogate(String text) {
        for (int i = 0; i < text.length(); i += Character.charCount(text.codePointAt(i))) {
            if (Character.getType(text.codePointAt(i)) == Character.SURROGATE) {
                return true;
            }
        }
        return false;
    }

    /** Returns the prefix if every store can use it as it is, or throws an {@link IllegalArgumentException}. */
    public static String requireValidPrefix(String prefix) {
        if (!PREFIX.matcher(prefix).matches()) {
            throw new IllegalArgumentException("The prefix " + quote(prefix) + " must be 1 to 100 letters, digits"
                    + " or characters of _.:- and start with a letter, a digit or an underscore.");
        }
        return prefix;
    }

    /** Quotes users' text for a message, so that it can neither forge nor flood a log line. */
    public static String quote(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        text.codePoints().limit(MAX_QUOTED_CHARS).forEach(c -> {
            switch (Character.getType(c)) {
                case Character.CONTROL,
                        Character.FORMAT,
                        Character.SURROGATE,
                        Character.LINE_SEPARATOR,
                        Character.PARAGRAPH_SEPARATOR -> quoted.append(String.format(Locale.ROOT, "\\u%04x", c));
                default -> quoted.append(c == '"' || c == '\\' ? "\\" : "").appendCodePoint(c);
            }
        });
        boolean cut = text.codePointCount(0, text.length()) > MAX_QUOTED_CHARS;
        return quoted.append(cut ? "\"..." : "\"").toString();
    }
}
