package io.lockonce.idempotent.internal.payload;

import io.lockonce.idempotent.ResultCodec;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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

    private final PayloadWalk walk;

    private FormatOneFingerprint(PayloadWalk walk) {
        this.walk = walk;
    }

    /**
     * Returns the digest.
     *
     * @throws IllegalArgumentException if the payload holds something that is not data, such as a stream or a thread
     */
    static String of(@Nullable Object payload, ResultCodec codec) {
        try {
            return PayloadWalk.digest(codec, walk -> {
                Hasher hasher = new Hasher();
                CharSequence text = new FormatOneFingerprint(walk).text(hasher, payload);
                return HexFormat.of().formatHex(walk.finish(hasher.addUntagged(text)));
            });
        } catch (Exception e) {
            throw Fingerprint.incomparable(e);
        }
    }

    /** Returns null for a value that counts as absent. The hasher must be one that is not in use. */
    private @Nullable CharSequence text(Hasher spare, @Nullable Object given) throws Exception {
        walk.count();
        Object value = given == null || given instanceof String ? given : FormatOneTypes.simplify(given, walk);
        if (value == null) {
            return null;
        }
        CharSequence scalar = walk.countAndSkip(value) ? "" : FormatOneTypes.scalar(value);
        if (scalar != null) {
            return scalar;
        }
        int levelsOut = walk.referTo(value);
        // This format does not end a cycle at an array, but at the next object.
        if (levelsOut > 0 && !value.getClass().isArray()) {
            return "^" + levelsOut;
        }
        PayloadWalk.Known known = walk.recall(value);
        if (known != null) {
            // A submit that this format refuses gets another id, which must not depend on whether parts are shared.
            walk.countAgain(known);
        }
        // Each level passes a digest up, so that deep nesting does not copy the same text again and again.
        return "#" + HexFormat.of().formatHex(known != null ? known.digest() : digest(spare, value));
    }

    private byte[] digest(Hasher hasher, Object value) throws Exception {
        walk.enter(value);
        Hasher spare = hasher.inner();
        List<@Nullable CharSequence> parts = new ArrayList<>();
        String kind = "[";
        if (value instanceof Map<?, ?> map) {
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                addMember(spare, parts, entry.getKey(), entry.getValue());
            }
            kind = "{";
        } else if (value instanceof Set<?> set) {
            for (Object element : set) {
                parts.add(text(spare, element));
            }
            kind = "(";
        } else if (value instanceof Collection<?> elements) {
            for (Object element : elements) {
                hasher.addUntagged(text(spare, element));
            }
        } else if (value.getClass().isArray()) {
            for (int i = 0; i < Array.getLength(value); i++) {
                hasher.addUntagged(text(spare, Array.get(value, i)));
            }
        } else if (PayloadClass.isInJdkModule(value.getClass())
                || value.getClass().isSynthetic()) {
            throw PayloadClass.notData(value.getClass());
        } else {
            kind = "{" + FormatOneTypes.distinguishingName(value.getClass());
        }
        for (Field field : FIELDS.get(value.getClass())) {
            addMember(spare, parts, field.getName(), field.get(value));
        }
        if (!kind.equals("[")) {
            parts.sort(Comparator.nullsFirst(CharSequence::compare));
        }
        parts.forEach(hasher::addUntagged);
        return walk.leave(value, hasher.addUntagged(kind));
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

    private void addMember(
            Hasher spare, List<@Nullable CharSequence> parts, @Nullable Object name, @Nullable Object value)
            throws Exception {
        CharSequence text = text(spare, value);
        if (text != null) {
            CharSequence key = Objects.requireNonNullElse(text(spare, name), "null");
            if (!walk.isOnlyCounting()) {
                parts.add(JoinedText.of(JoinedText.of(key.length() + ":", key), text));
            }
        }
    }
}
