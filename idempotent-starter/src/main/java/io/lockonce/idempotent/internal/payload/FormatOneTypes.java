package io.lockonce.idempotent.internal.payload;

import io.lockonce.idempotent.ResultCodec;
import io.lockonce.support.advice.Supertypes;
import java.io.InputStream;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Date;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.InputStreamResource;
import org.springframework.core.io.InputStreamSource;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;

/** What {@link FormatOneFingerprint} knows of particular types. */
final class FormatOneTypes {

    /** Their content has yet to arrive, so their fields could be alike for two different requests. */
    private static final Set<String> PENDING =
            Set.of("org.reactivestreams.Publisher", "org.springframework.http.codec.multipart.Part");

    private FormatOneTypes() {}

    /** Returns a plainer value that says the same, or the value itself. */
    static @Nullable Object simplify(Object value, ResultCodec codec) throws Exception {
        if (value instanceof Optional<?> optional) {
            return optional.isEmpty() ? null : simplify(optional.get(), codec);
        }
        if (value.getClass().isArray() && !(value instanceof byte[])) {
            return Arrays.asList(ObjectUtils.toObjectArray(value));
        }
        if (value instanceof InputStreamSource file && !(value instanceof InputStreamResource)) {
            return Sha256.of(file.getInputStream());
        }
        if (Supertypes.isAnyOf(value.getClass(), PENDING)) {
            throw PayloadClass.notData(value.getClass());
        }
        Set<String> kinds = Supertypes.of(value.getClass());
        if (kinds.contains("tools.jackson.databind.JsonNode")
                || kinds.contains("com.fasterxml.jackson.databind.JsonNode")) {
            return codec.read(value.toString(), Object.class);
        }
        if (kinds.contains("com.google.protobuf.MessageLite")) {
            return value.getClass().getMethod("toByteArray").invoke(value);
        }
        if (kinds.contains("jakarta.servlet.http.Part")) {
            return Sha256.of((InputStream)
                    ClassUtils.getMethod(value.getClass(), "getInputStream").invoke(value));
        }
        return kinds.contains("org.apache.avro.generic.GenericContainer") ? value.toString() : value;
    }

    /** Returns the text of a value that has no parts, or null. */
    static @Nullable String scalar(Object value) {
        if (value instanceof Number number) {
            boolean finite = value instanceof BigDecimal || Double.isFinite(number.doubleValue());
            return "n"
                    + (finite && PayloadClass.isInJdkModule(value.getClass())
                            ? new BigDecimal(value.toString()).stripTrailingZeros()
                            : value);
        }
        if (value instanceof Boolean) {
            return "b" + value;
        }
        if (value instanceof Enum<?> constant) {
            return "s" + constant.name();
        }
        if (value instanceof byte[] bytes) {
            return "x" + Sha256.of(bytes);
        }
        if (value instanceof ByteBuffer buffer) {
            byte[] bytes = new byte[buffer.remaining()];
            buffer.duplicate().get(bytes);
            return scalar(bytes);
        }
        if (value instanceof Date || value instanceof Calendar) {
            return "t" + millis(value);
        }
        return value instanceof CharSequence || ScalarValues.isTextInEveryFormat(value) ? "s" + value : null;
    }

    /**
     * Returns the name of a class that has siblings, such as a credit beside a debit with the same fields. Any other
     * class can be renamed without making its duplicates look different.
     */
    static String distinguishingName(Class<?> type) {
        boolean hasSiblings = Stream.concat(Stream.of(type.getSuperclass()), Stream.of(type.getInterfaces()))
                .anyMatch(parent -> !PayloadClass.isInJdkModule(parent));
        return hasSiblings ? type.getSimpleName() : "";
    }

    @SuppressWarnings("JavaUtilDate") // The payload's choice.
    private static long millis(Object time) {
        return time instanceof Date date ? date.getTime() : ((Calendar) time).getTimeInMillis();
    }
}
