package io.lockonce.idempotent.internal.store;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A list of texts as one text. Each is its length, a colon and itself, so nothing is escaped. Null is a dash. */
public final class TextFields {

    private TextFields() {}

    /** Returns the text of these fields. */
    public static String join(List<? extends @Nullable String> fields) {
        StringBuilder text = new StringBuilder();
        for (String field : fields) {
            if (field == null) {
                text.append('-');
            } else {
                text.append(field.length()).append(':').append(field);
            }
        }
        return text.toString();
    }

    /** Returns the fields, or throws if {@link #join} has not written the text. */
    public static List<@Nullable String> split(String text) {
        List<@Nullable String> fields = new ArrayList<>();
        int at = 0;
        while (at < text.length()) {
            if (text.charAt(at) == '-') {
                fields.add(null);
                at++;
            } else {
                int start = text.indexOf(':', at) + 1;
                at = start + Integer.parseInt(text, at, start - 1, 10);
                fields.add(text.substring(start, at));
            }
        }
        return fields;
    }
}
