package io.lockonce.idempotent.internal.result.graph;

import java.util.HexFormat;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The values that are written where they are used: strings, and primitives with a letter for their type. */
final class Literals {

    private static final Map<Class<?>, String> SUFFIXES = Map.of(
            String.class, "",
            Boolean.class, "",
            Integer.class, "",
            Long.class, "L",
            Short.class, "S",
            Byte.class, "B",
            Character.class, "C",
            Float.class, "F",
            Double.class, "D");

    private Literals() {}

    static boolean includes(Class<?> type) {
        return SUFFIXES.containsKey(type);
    }

    static void write(Object literal, StringBuilder out) {
        if (literal instanceof String text) {
            quote(text, out);
        } else if (literal instanceof Character character) {
            out.append((int) character).append('C');
        } else {
            out.append(literal).append(SUFFIXES.get(literal.getClass()));
        }
    }

    /** Reads any literal but a string. */
    static @Nullable Object parse(String word) {
        String digits = word.substring(0, word.length() - 1);
        return switch (word) {
            case "null" -> null;
            case "true" -> true;
            case "false" -> false;
            default ->
                switch (word.charAt(digits.length())) {
                    case 'L' -> Long.valueOf(digits);
                    case 'S' -> Short.valueOf(digits);
                    case 'B' -> Byte.valueOf(digits);
                    case 'C' -> Character.valueOf((char) Integer.parseInt(digits));
                    case 'F' -> Float.valueOf(digits);
                    case 'D' -> Double.valueOf(digits);
                    default -> Integer.valueOf(word);
                };
        };
    }

    private static void quote(String text, StringBuilder out) {
        out.append('"');
        int copied = 0;
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c == '"' || c == '\\' || c == '\n') {
                out.append(text, copied, i).append('\\').append(c == '\n' ? 'n' : c);
                copied = i + 1;
            } else if (Character.isHighSurrogate(c) && text.codePointAt(i) != c) {
                i++;
            } else if (c < ' ' || Character.isSurrogate(c)) {
                // UTF-8 has no form for a surrogate that stands alone.
                out.append(text, copied, i).append("\\u").append(HexFormat.of().toHexDigits(c));
                copied = i + 1;
            }
        }
        out.append(copied == 0 ? text : text.substring(copied)).append('"');
    }

    /** In place of a class, the declared type of a part that can only be a literal. */
    static final class Any {

        private Any() {}
    }
}
