package io.lockonce.idempotent.internal.web;

import io.lockonce.idempotent.IdempotencyKeyException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the key or token that a client has sent. */
public final class KeyHeader {

    public static final String KEY = "Idempotency-Key";
    public static final String TOKEN = "Idempotency-Token";
    public static final String TOKEN_FIELD = "_idempotencyToken";

    private static final int MAX_LENGTH = 255;

    private static final String STRING_CONTENT = "(?:[ !#-\\[\\]-~]|\\\\[\"\\\\])*+";

    /** A parameter's value is a string, or a number, token, date or other item that has no quote and no delimiter. */
    private static final String PARAMETER =
            "; *+[A-Za-z*][\\w.*-]*+(?:=(?:%?\"" + STRING_CONTENT + "\"|[!-~&&[^\",;]]++))?+";

    /** A structured-field string (RFC 9651). Its parameters have no meaning here, and are ignored. */
    private static final Pattern QUOTED = Pattern.compile("\"(" + STRING_CONTENT + ")\"(?:" + PARAMETER + ")*+");

    /**
     * A key without quotes. It cannot hold a comma, since a proxy joins repeated headers with commas. A semicolon is a
     * part of it, or else "order;line=2" would be taken for a duplicate of "order;line=1".
     */
    private static final Pattern BARE = Pattern.compile("[ -~&&[^\",]]+");

    private KeyHeader() {}

    /** Returns the key among the header's values, or throws an {@link IdempotencyKeyException}. */
    public static String key(List<String> values) {
        return read(KEY + " header", values);
    }

    /** As {@link #key}, for a token. */
    public static String token(List<String> values) {
        return read(TOKEN + " header or " + TOKEN_FIELD + " field", values);
    }

    private static String read(String what, List<String> values) {
        if (values.size() != 1) {
            throw new IdempotencyKeyException("The request needs exactly one " + what + ".", null);
        }
        String value = values.get(0).strip();
        Matcher quoted = QUOTED.matcher(value);
        String key = quoted.matches()
                ? quoted.group(1).replaceAll("\\\\(.)", "$1")
                : BARE.matcher(value).matches() ? value : "";
        if (key.isBlank() || key.length() > MAX_LENGTH) {
            throw new IdempotencyKeyException(
                    "The " + what
                            + " must be 1 to 255 printable ASCII characters, in quotes if one is a comma or a quote.",
                    null);
        }
        return key;
    }
}
