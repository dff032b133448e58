package io.lockonce.idempotent.internal.payload;

import io.lockonce.idempotent.ResultCodec;
import io.lockonce.internal.Keys;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.IdentityHashMap;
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

    private static final int MAX_DEPTH = 600;
    private static final int MAX_VALUES = 10_000_000;

    private final ResultCodec json;

    /** The objects from the root to the one being read, each with its depth. */
    private final IdentityHashMap<Object, Integer> path = new IdentityHashMap<>(4);

    /** The digests of large parts, so that one which is reached in many ways is read once. */
    private final IdentityHashMap<Object, ByteBuffer> known = new IdentityHashMap<>(2);

    private int values;

    /**
     * The smallest depth that the current part refers back to. The digest of such a part cannot be reused elsewhere.
     */
    private int outermostReference = Integer.MAX_VALUE;

    private Fingerprint(ResultCodec json) {
        this.json = json;
    }

    /**
     * Returns the digest.
     *
     * @throws IllegalArgumentException if the payload holds something that cannot be compared in full, such as a stream
     */
    public static String of(@Nullable Object payload, ResultCodec json) {
        try {
            Hasher hasher = new Hasher();
            new Fingerprint(json).add(hasher, bodyOf(payload), Object.class);
            return HexFormat.of().formatHex(hasher.finish().array());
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

    static void requireWithinLimits(int values, int depth) {
        if (values > MAX_VALUES || depth > MAX_DEPTH) {
            throw new IllegalArgumentException("it has over 10 million values, or is over 600 levels deep");
        }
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
        Object value = given == null || given instanceof String ? given : LibraryValues.withoutProxy(given);
        requireWithinLimits(++values, path.size());
        if (value == null) {
            to.add('0', 0);
            return;
        }
        PayloadClass type = PayloadClass.of(value.getClass());
        if (type.fields().isEmpty() && ScalarValues.add(to, value, type)) {
            return;
        }
        Object plainer = type.isOpaque() ? LibraryValues.contentOf(value, json) : value;
        if (plainer == null || !plainer.getClass().equals(value.getClass())) {
            add(to.add('@', LibraryValues.nameOf(value)), plainer, Object.class);
            return;
        }
        // The class name is left out if it is the field's declared type, so that such a class can be renamed.
        to.add('c', value.getClass() == declared ? "" : type.name());
        Integer ancestor = path.get(value);
        if (ancestor != null) {
            outermostReference = Math.min(outermostReference, ancestor);
            to.add('^', path.size() - ancestor);
        } else {
            to.add('#', known.containsKey(value) ? known.get(value) : digest(value, type));
        }
    }

    private ByteBuffer digest(Object value, PayloadClass type) throws Exception {
        int depth = path.size();
        int valuesBefore = values;
        int referenceBefore = outermostReference;
        outermostReference = Integer.MAX_VALUE;
        path.put(value, depth);
        Hasher hasher = new Hasher();
        addContent(hasher, value, type);
        for (Map.Entry<String, Field> field : type.fields().entrySet()) {
            Object content = field.getValue().get(value);
            // Null fields are left out, so that the application can add a field without changing old fingerprints.
            if (content != null) {
                add(hasher.add('f', field.getKey()), content, field.getValue().getType());
            }
        }
        path.remove(value);
        ByteBuffer digest = hasher.finish();
        if (outermostReference > depth && values - valuesBefore > 64) {
            known.put(value, digest);
        }
        outermostReference = Math.min(outermostReference, referenceBefore);
        return digest;
    }

    /** Adds what the value holds apart from the fields of the application's own classes. */
    private void addContent(Hasher to, Object value, PayloadClass type) throws Exception {
        if (value instanceof Map<?, ?> map) {
            List<ByteBuffer> entries = new ArrayList<>();
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                entries.add(together(entry.getKey(), entry.getValue()));
            }
            addInAnyOrder(to.add('{', map.size()), entries);
        } else if (value instanceof Set<?> set) {
            List<ByteBuffer> elements = new ArrayList<>();
            for (Object element : set) {
                elements.add(together(element, null));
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

    private ByteBuffer together(@Nullable Object first, @Nullable Object second) throws Exception {
        Hasher hasher = new Hasher();
        add(hasher, first, Object.class);
        add(hasher, second, Object.class);
        return hasher.finish();
    }

    private static void addInAnyOrder(Hasher to, List<ByteBuffer> digests) {
        digests.stream().sorted().forEach(digest -> to.add('#', digest));
    }
}
