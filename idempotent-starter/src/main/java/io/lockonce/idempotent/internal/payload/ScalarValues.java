package io.lockonce.idempotent.internal.payload;

import java.io.File;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.URI;
import java.net.URL;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.ZoneId;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.BitSet;
import java.util.Calendar;
import java.util.Currency;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.TimeZone;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The JDK's values that have no parts. */
final class ScalarValues {

    /** Their {@code toString()} holds their whole value. Format 1 uses this list too, so it must never change. */
    private static final List<Class<?>> TEXTUAL = List.of(
            Character.class,
            UUID.class,
            TemporalAccessor.class,
            TemporalAmount.class,
            ZoneId.class,
            URI.class,
            URL.class,
            Locale.class,
            Currency.class,
            Charset.class,
            File.class,
            Path.class,
            Class.class,
            OptionalInt.class,
            OptionalLong.class,
            OptionalDouble.class,
            BitSet.class);

    private ScalarValues() {}

    /** Adds the value if it is one of them, or extends one, and tells whether it is. */
    static boolean add(Hasher to, Object value, PayloadClass type) {
        if (!type.hasHiddenState() || type.isOpaque()) {
            return false;
        } else if (value instanceof CharSequence text) {
            to.add('s', text);
        } else if (value instanceof Number) {
            addStringOrNumber(to, value);
        } else if (value instanceof Enum<?> constant) {
            to.add('e', constant.getDeclaringClass().getName()).add('s', constant.name());
        } else if (value instanceof byte[] bytes) {
            to.add('x', ByteBuffer.wrap(bytes));
        } else if (value instanceof ByteBuffer bytes) {
            to.add('x', bytes);
        } else {
            String text = textOf(value);
            if (text == null) {
                return false;
            }
            to.add('c', type.name()).add('s', text);
        }
        return true;
    }

    static void addStringOrNumber(Hasher to, Object value) {
        if (value instanceof Number number) {
            to.add('n', canonical(number));
        } else {
            to.add('s', (String) value);
        }
    }

    @SuppressWarnings("JavaUtilDate") // The payload's choice.
    private static @Nullable String textOf(Object value) {
        if (value instanceof Date date) {
            return date.getTime() + " " + (date instanceof Timestamp precise ? precise.getNanos() : 0);
        } else if (value instanceof Calendar calendar) {
            return calendar.getTimeInMillis() + " " + calendar.getTimeZone().getID();
        } else if (value instanceof TimeZone zone) {
            return zone.getID() + " " + zone.getRawOffset();
        }
        boolean sinceFormatTwo =
                value instanceof Boolean || value instanceof AtomicBoolean || value instanceof InetAddress;
        return sinceFormatTwo || isTextInEveryFormat(value) ? value.toString() : null;
    }

    static boolean isTextInEveryFormat(Object value) {
        for (Class<?> type : TEXTUAL) {
            if (type.isInstance(value)) {
                return true;
            }
        }
        return false;
    }

    private static String canonical(Number number) {
        boolean finite =
                number instanceof BigDecimal || number instanceof BigInteger || Double.isFinite(number.doubleValue());
        return finite ? Decimal.of(number).inFormatTwo() : number.toString();
    }
}
