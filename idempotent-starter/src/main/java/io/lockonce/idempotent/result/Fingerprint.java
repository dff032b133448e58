package io.lockonce.idempotent.result;

import io.lockonce.idempotent.ResultCodec;
import io.lockonce.internal.Keys;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * The digest of a payload, equal for payloads that say the same. Records that are already stored match their duplicates
 * only while it stays the same.
 *
 * <p>It reads fields rather than JSON. A JSON mapper would leave out what is marked write-only, such as a card number,
 * so that two different payments looked alike, and would change with the application's settings.
 */
public final class Fingerprint {

    private static final int MAX_DEPTH = 600;
    private static final int MAX_VALUES = 10_000_000;

    private static final ClassValue<List<Field>> FIELDS = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            List<Field> fields = new ArrayList<>();
            ReflectionUtils.doWithFields(type, fields::add, field -> isData(type, field));
            fields.forEach(ReflectionUtils::makeAccessible);
            return fields;
        }
    };

    private final ResultCodec codec;
    private final IdentityHashMap<Object, Integer> path = new IdentityHashMap<>();
    private int values;

    private Fingerprint(ResultCodec codec) {
        this.codec = codec;
    }

    /**
     * Returns the digest.
     *
     * @throws IllegalArgumentException if the payload holds something that is not data, such as a stream or a thread
     */
    public static String of(@Nullable Object payload, ResultCodec codec) {
        try {
            return Sha256.of(new Fingerprint(codec).text(payload));
        } catch (Exception e) {
            // Any other message can hold a part of the payload, such as a file's name.
            String why = e instanceof IllegalArgumentException ? e.getMessage() : Keys.quote(e.toString());
            throw new IllegalArgumentException(
                    "The payload cannot be compared with a duplicate's: " + why
                            + ". Set payload to the values that matter.",
                    e);
        }
    }

    /** Returns null for a value that counts as absent. */
    private @Nullable String text(@Nullable Object given) throws Exception {
        if (++values > MAX_VALUES || path.size() > MAX_DEPTH) {
            throw new IllegalArgumentException("it has over 10 million values, or is over 600 levels deep");
        }
        Object value = given == null ? null : PayloadTypes.simplify(given, codec);
        if (value == null) {
            return null;
        }
        String scalar = PayloadTypes.scalar(value);
        if (scalar != null) {
            return scalar;
        }
        Integer ancestor = path.putIfAbsent(value, path.size());
        if (ancestor != null) {
            return "^" + (path.size() - ancestor);
        }
        // Each level passes a digest up, so that deep nesting does not copy the same text again and again.
        String text = "#" + Sha256.of(parts(value).toArray(String[]::new));
        path.remove(value);
        return text;
    }

    private List<@Nullable String> parts(Object value) throws Exception {
        List<@Nullable String> parts = new ArrayList<>();
        if (value instanceof Map<?, ?> map) {
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                addMember(parts, entry.getKey(), entry.getValue());
            }
            addFields(parts, value);
            return sorted(parts, "{");
        }
        if (value instanceof Collection<?> elements) {
            for (Object element : elements) {
                parts.add(text(element));
            }
            addFields(parts, value);
            if (value instanceof Set<?>) {
                return sorted(parts, "(");
            }
            parts.add("[");
            return parts;
        }
        if (PayloadTypes.isJdk(value.getClass()) || value.getClass().isSynthetic()) {
            throw new IllegalArgumentException("a " + value.getClass().getName() + " is not data");
        }
        addFields(parts, value);
        return sorted(parts, "{" + PayloadTypes.distinguishingName(value.getClass()));
    }

    private void addFields(List<@Nullable String> parts, Object value) throws Exception {
        for (Field field : FIELDS.get(value.getClass())) {
            addMember(parts, field.getName(), field.get(value));
        }
    }

    /**
     * Transient fields, and a collection's own, are mostly caches and machinery. They count if a request can set them.
     */
    private static boolean isData(Class<?> type, Field field) {
        int modifiers = field.getModifiers();
        Class<?> owner = field.getDeclaringClass();
        if (PayloadTypes.isJdk(owner) || field.isSynthetic() || Modifier.isStatic(modifiers)) {
            return false;
        }
        boolean container = Map.class.isAssignableFrom(type) || Collection.class.isAssignableFrom(type);
        if (!container && !Modifier.isTransient(modifiers)) {
            return true;
        }
        String setter = "set" + StringUtils.capitalize(field.getName());
        return !owner.getName().startsWith("org.hibernate.")
                && (Modifier.isPublic(modifiers) || ClassUtils.hasMethod(type, setter, field.getType()));
    }

    private void addMember(List<@Nullable String> parts, @Nullable Object name, @Nullable Object value)
            throws Exception {
        String text = text(value);
        if (text != null) {
            String key = String.valueOf(text(name));
            parts.add(key.length() + ":" + key + text);
        }
    }

    private static List<@Nullable String> sorted(List<@Nullable String> parts, String kind) {
        parts.sort(Comparator.nullsFirst(Comparator.naturalOrder()));
        parts.add(kind);
        return parts;
    }
}
