package io.lockonce.idempotent.internal.payload;

import io.lockonce.idempotent.ResultCodec;
import io.lockonce.internal.Keys;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The digest of a payload in record format 2. Stored records match their duplicates only while it stays the same.
 *
 * <p>It reads fields rather than JSON. A JSON mapper would leave out what is marked write-only, such as a card number,
 * so that two different payments looked alike, and would change with the application's settings.
 */
public final class Fingerprint {

    private final PayloadWalk walk;

    private Fingerprint(PayloadWalk walk) {
        this.walk = walk;
    }

    /**
     * Returns the digest.
     *
     * @throws IllegalArgumentException if the payload holds something that cannot be compared in full, such as a stream
     */
    public static String of(@Nullable Object payload, ResultCodec json) {
        try {
            return PayloadWalk.digest(json, walk -> {
                Hasher hasher = new Hasher();
                new Fingerprint(walk).add(hasher, bodyOf(payload), Object.class);
                return HexFormat.of().formatHex(hasher.finish());
            });
        } catch (Exception e) {
            throw incomparable(e);
        }
    }

    /** Returns the digest that format 1 has for the payload, or throws as {@link #of} does. */
    public static String ofFormatOne(@Nullable Object payload, ResultCodec json) {
        return FormatOneFingerprint.of(
                payload instanceof DetailedPayload detailed ? detailed.values() : bodyOf(payload), json);
    }

    /** Tells whether a record in format 1 has been stored for this payload. */
    public static boolean matchesFormatOne(String digest, @Nullable Object payload, ResultCodec json) {
        if (digest.equals(ofFormatOne(payload, json))) {
            return true;
        }
        try {
            return payload instanceof MessagePayload message && digest.equals(ofFormatOne(message.arguments(), json));
        } catch (IllegalArgumentException couldNotHaveBeenStored) {
            return false;
        }
    }

    private static @Nullable Object bodyOf(@Nullable Object payload) {
        return payload instanceof MessagePayload message ? message.body() : payload;
    }

    static IllegalArgumentException incomparable(Exception cause) {
        // Any other message can hold a part of the payload, such as a file's name.
        String why = cause instanceof IllegalArgumentException ? cause.getMessage() : Keys.quote(cause.toString());
        return new IllegalArgumentException(
                "The payload cannot be compared with a duplicate's: " + why
                        + ". Set payload to the values that matter.",
                cause);
    }

    private void add(Hasher to, @Nullable Object given, Class<?> declared) throws Exception {
        walk.count();
        if (given == null) {
            to.add('0', 0);
        } else if (!isCommonScalar(given)) {
            addObject(to, LibraryValues.withoutProxy(given), declared);
        } else if (!walk.countAndSkip(given)) {
            ScalarValues.addStringOrNumber(to, given);
        }
    }

    /** Most values are of these classes, and nothing need be looked up for them. */
    private static boolean isCommonScalar(Object value) {
        Class<?> type = value.getClass();
        return type == String.class || type == Integer.class || type == Long.class || type == BigDecimal.class;
    }

    private void addObject(Hasher to, Object value, Class<?> declared) throws Exception {
        PayloadClass type = PayloadClass.of(value.getClass());
        if (type.hasHiddenState()
                && (walk.countAndSkip(value) || (type.fields().isEmpty() && ScalarValues.add(to, value, type)))) {
            return;
        }
        Object plainer = type.isOpaque() ? LibraryValues.contentOf(value, walk) : value;
        if (plainer == null || !plainer.getClass().equals(value.getClass())) {
            add(to.add('@', LibraryValues.nameOf(value)), plainer, Object.class);
            return;
        }
        // The class name is left out if it is the field's declared type, so that such a class can be renamed.
        to.add('c', value.getClass() == declared ? "" : type.name());
        int levelsOut = walk.referTo(value);
        if (levelsOut > 0) {
            to.add('^', levelsOut);
        } else {
            PayloadWalk.Known known = walk.recall(value);
            to.addDigest(known != null ? known.digest() : digest(to.inner(), value, type));
        }
    }

    private byte[] digest(Hasher hasher, Object value, PayloadClass type) throws Exception {
        walk.enter(value);
        addContent(hasher, value, type);
        for (Map.Entry<String, Field> field : type.fields().entrySet()) {
            Object content = field.getValue().get(value);
            // Null fields are left out, so that the application can add a field without changing old fingerprints.
            if (content != null) {
                add(hasher.add('f', field.getKey()), content, field.getValue().getType());
            }
        }
        return walk.leave(value, hasher);
    }

    /** Adds what the value holds apart from the fields of the application's own classes. */
    private void addContent(Hasher to, Object value, PayloadClass type) throws Exception {
        if (value instanceof Map<?, ?> map) {
            List<byte[]> entries = new ArrayList<>();
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                entries.add(together(to.inner(), entry.getKey(), entry.getValue()));
            }
            addInAnyOrder(to.add('{', map.size()), entries);
        } else if (value instanceof Set<?> set) {
            List<byte[]> elements = new ArrayList<>();
            for (Object element : set) {
                elements.add(together(to.inner(), element, null));
            }
            addInAnyOrder(to.add('(', set.size()), elements);
        } else if (value instanceof Collection<?> elements) {
            to.add('[', elements.size());
            for (Object element : elements) {
                add(to, element, Object.class);
            }
        } else if (value.getClass().isArray()) {
            to.add('[', Array.getLength(value));
            for (int i = 0; i < Array.getLength(value); i++) {
                add(to, Array.get(value, i), Object.class);
            }
        } else if (type.hasHiddenState() && !ScalarValues.add(to, value, type)) {
            add(to, LibraryValues.partsOfJdkValue(value), Object.class);
        }
    }

    private byte[] together(Hasher hasher, @Nullable Object first, @Nullable Object second) throws Exception {
        add(hasher, first, Object.class);
        add(hasher, second, Object.class);
        return walk.finish(hasher);
    }

    private static void addInAnyOrder(Hasher to, List<byte[]> digests) {
        // Stored digests have the bytes compared as signed ones.
        digests.sort(Arrays::compare);
        digests.forEach(to::addDigest);
    }
}
