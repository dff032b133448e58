package io.lockonce.idempotent.internal.payload;

import io.lockonce.support.advice.Supertypes;
import java.io.InputStream;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Calendar;
import java.util.Date;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.InputStreamResource;
import org.springframework.core.io.InputStreamSource;
import org.springframework.util.ClassUtils;

/** What {@link FormatOneFingerprint} knows of particular types. */
final class FormatOneTypes {

    /** Their content has yet to arrive, so their fields could be alike for two different requests. */
    private static final Set<String> PENDING =
            Set.of("org.reactivestreams.Publisher", "org.springframework.http.codec.multipart.Part");

    private static final int SHORT_NUMBER_BITS = 256;

    private static final ClassValue<String> NAMES = new ClassValue<>() {
        @Override
        protected String computeValue(Class<?> type) {
            boolean hasSiblings = Stream.concat(Stream.of(type.getSuperclass()), Stream.of(type.getInterfaces()))
                    .anyMatch(parent -> !PayloadClass.isInJdkModule(parent));
            return hasSiblings ? type.getSimpleName() : "";
        }
    };

    private FormatOneTypes() {}

    /** Returns a plainer value that says the same, or the value itself. */
    static @Nullable Object simplify(Object given, PayloadWalk walk) throws Exception {
        Object content = given;
        for (int depth = 1; content instanceof Optional<?> optional; depth++) {
            PayloadSize.requireDepth(depth);
            content = optional.orElse(null);
        }
        return content == null ? null : contentOf(content, walk);
    }

    private static @Nullable Object contentOf(Object value, PayloadWalk walk) throws Exception {
        if (value instanceof InputStreamSource file && !(value instanceof InputStreamResource)) {
            return walk.digestOfFile(file, file::getInputStream);
        }
        if (Supertypes.isAnyOf(value.getClass(), PENDING)) {
            throw PayloadClass.notData(value.getClass());
        }
        Set<String> kinds = Supertypes.of(value.getClass());
        if (JsonNodes.isNode(value.getClass())) {
            return JsonTrees.contentOf(value, walk);
        }
        if (kinds.contains("com.google.protobuf.MessageLite")) {
            return value.getClass().getMethod("toByteArray").invoke(value);
        }
        if (kinds.contains("jakarta.servlet.http.Part")) {
            return walk.digestOfFile(value, () -> (InputStream)
                    ClassUtils.getMethod(value.getClass(), "getInputStream").invoke(value));
        }
        return kinds.contains("org.apache.avro.generic.GenericContainer") ? value.toString() : value;
    }

    /** Returns the text of a value that has no parts, or null. */
    static @Nullable CharSequence scalar(Object value) {
        if (value instanceof Number number) {
            boolean finite = value instanceof BigDecimal || Double.isFinite(number.doubleValue());
            return "n"
                    + (finite && PayloadClass.isInJdkModule(value.getClass()) ? withoutTrailingZeros(number) : value);
        }
        if (value instanceof Boolean) {
            return "b" + value;
        }
        if (value instanceof Enum<?> constant) {
            return "s" + constant.name();
        }
        if (value instanceof byte[] bytes) {
            return scalar(ByteBuffer.wrap(bytes));
        }
        if (value instanceof ByteBuffer buffer) {
            return "x" + Sha256.of(buffer);
        }
        if (value instanceof Date || value instanceof Calendar) {
            return "t" + millis(value);
        }
        return value instanceof CharSequence || ScalarValues.isTextInEveryFormat(value)
                ? JoinedText.of("s", value.toString())
                : null;
    }

    /**
     * The JDK divides once for each zero, so it is asked only about a short number. It also refuses an exponent that
     * overflows, and the id of a submit depends on what this format refuses.
     */
    private static String withoutTrailingZeros(Number number) {
        return number instanceof BigDecimal exact && exact.unscaledValue().bitLength() < SHORT_NUMBER_BITS
                ? new BigDecimal(exact.toString()).stripTrailingZeros().toString()
                : Decimal.of(number).inFormatOne();
    }

    /**
     * Returns the name of a class that has siblings, such as a credit beside a debit with the same fields. Any other
     * class can be renamed without making its duplicates look different.
     */
    static String distinguishingName(Class<?> type) {
        return NAMES.get(type);
    }

    @SuppressWarnings("JavaUtilDate") // The payload's choice.
    private static long millis(Object time) {
        return time instanceof Date date ? date.getTime() : ((Calendar) time).getTimeInMillis();
    }
}
