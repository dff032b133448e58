package io.lockonce.support.expression;

import java.lang.reflect.RecordComponent;
import java.util.Calendar;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** Turns a value into the text of a key, if every JVM would turn an equal value into the same text. */
public final class KeyText {

    /** What {@code Object.toString} prints, on its own or inside the text of an object that holds it. */
    private static final Pattern IDENTITY =
            Pattern.compile("(?:\\[[BCDFIJSZ]|\\.[A-Z][\\w$/]*+;?)@\\p{XDigit}{1,8}(?![\\w.-])");

    /** Their text depends on iteration order or the time zone, or hides a missing value. */
    private static final List<Class<?>> UNSTABLE =
            List.of(Collection.class, Map.class, Optional.class, java.util.Date.class, Calendar.class);

    private KeyText() {}

    /** Returns the text, or throws an {@link IllegalArgumentException} that calls the value {@code source}. */
    static String of(@Nullable Object value, String source) {
        if (value == null) {
            throw new IllegalArgumentException(source + " is null.");
        }
        String text = value instanceof Enum<?> constant ? constant.name() : value.toString();
        if (text == null || text.isBlank()) {
            throw new IllegalArgumentException(source + " is blank.");
        }
        boolean plain = value instanceof CharSequence || value instanceof Number || value instanceof UUID;
        if (!plain && !isValueBased(value, text)) {
            throw new IllegalArgumentException(
                    source + " is a " + value.getClass().getTypeName()
                            + ", whose text can differ between equal values. Use one of its fields, such as its id.");
        }
        if (value instanceof Record) {
            for (RecordComponent part : value.getClass().getRecordComponents()) {
                ReflectionUtils.makeAccessible(part.getAccessor());
                of(ReflectionUtils.invokeMethod(part.getAccessor(), value), source + "." + part.getName());
            }
        }
        return text;
    }

    /** Tells whether the value's text shows the identity of an object, which differs between equal values. */
    public static boolean showsIdentity(Object value, String text) {
        return text.startsWith(value.getClass().getName() + "@")
                || IDENTITY.matcher(text).find();
    }

    private static boolean isValueBased(Object value, String text) {
        return UNSTABLE.stream().noneMatch(type -> type.isInstance(value)) && !showsIdentity(value, text);
    }
}
