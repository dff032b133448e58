package io.lockonce.idempotent.internal.payload;

import io.lockonce.idempotent.ResultCodec;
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
 * The digest of a payload in record format 1, which must never change. Records in that format are compared by it, and
 * it is a part of the id of a double-submit record. It takes some different payloads for equal ones.
 */
final class FormatOneFingerprint {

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

    private FormatOneFingerprint(ResultCodec codec) {
        this.codec = codec;
    }

    /**
     * Returns the digest.
     *
     * @throws IllegalArgumentException if the payload holds something that is not data, such as a stream or a thread
     */
    static String of(@Nullable Object payload, ResultCodec codec) {
        try {
            return Sha256.of(new FormatOneFingerprint(codec).text(payload));
        } catch (Exception e) {
            throw Fingerprint.incomparable(e);
        }
    }

    /** Returns null for a value that counts as absent. */
    private @Nullable String text(@Nullable Object given) throws Exception {
        Fingerprint.requireWithinLimits(++values, path.size());
        Object value = given == null ? null : FormatOneTypes.simplify(given, codec);
        if (value == null) {
            return null;
        }
        String scalar = FormatOneTypes.scalar(value);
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
        if (PayloadClass.isInJdkModule(value.getClass()) || value.getClass().isSynthetic()) {
            throw PayloadClass.notData(value.getClass());
        }
        addFields(parts, value);
        return sorted(parts, "{" + FormatOneTypes.distinguishingName(value.getClass()));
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
        if (PayloadClass.isInJdkModule(owner) || field.isSynthetic() || Modifier.isStatic(modifiers)) {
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
