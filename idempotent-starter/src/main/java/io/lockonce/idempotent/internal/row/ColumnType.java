package io.lockonce.idempotent.internal.row;

import io.lockonce.jdbc.Database;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAccessor;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Converts values to the one Java type that is used for a kind of column. Without that, MySQL would compare a text
 * column with a number as numbers, and match {@code '7 dwarfs'} with 7.
 */
enum ColumnType {
    NUMBER,
    TEXT,
    UUID_VALUE,
    BYTES,
    BOOLEAN,
    LOCAL_TIME,
    INSTANT,
    OTHER;

    private static final int MAX_DIGITS = 100;

    static ColumnType of(Database database, int sqlType, String typeName) {
        if (typeName.equalsIgnoreCase("uuid")) {
            return UUID_VALUE;
        }
        return switch (sqlType) {
            case Types.TINYINT, Types.SMALLINT, Types.INTEGER, Types.BIGINT, Types.NUMERIC, Types.DECIMAL -> NUMBER;
            // MySQL's drivers call TINYINT(1) a boolean, though it often holds a code.
            case Types.BIT, Types.BOOLEAN -> database.isMySqlFamily() ? NUMBER : BOOLEAN;
            case Types.CHAR, Types.VARCHAR, Types.LONGVARCHAR, Types.NCHAR, Types.NVARCHAR, Types.CLOB -> TEXT;
            case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY -> BYTES;
            case Types.TIMESTAMP -> typeName.equals("timestamptz") ? INSTANT : LOCAL_TIME;
            case Types.TIMESTAMP_WITH_TIMEZONE -> INSTANT;
            default -> typeName.startsWith("ENUM") || typeName.equals("citext") ? TEXT : OTHER;
        };
    }

    /**
     * Converts a value, losing at most its nanoseconds, or throws an {@link IllegalArgumentException} that says why it
     * cannot. That exception has no cause, since a parser's message would repeat the value unescaped.
     */
    Object convert(Object value) {
        return switch (this) {
            case NUMBER -> number(value);
            case TEXT -> text(value);
            case UUID_VALUE -> uuid(value);
            case BYTES -> value instanceof byte[] ? value : bytes(uuid(value));
            case BOOLEAN -> bool(text(value));
            case LOCAL_TIME -> localTime(value).truncatedTo(ChronoUnit.MICROS);
            case INSTANT -> instant(value).truncatedTo(ChronoUnit.MICROS).atOffset(ZoneOffset.UTC);
            case OTHER -> value;
        };
    }

    /** Reads a value in the form that {@link #convert} gives. */
    @Nullable
    Object read(ResultSet row, int position) throws SQLException {
        Object value = switch (this) {
            case NUMBER -> row.getBigDecimal(position);
            case TEXT, UUID_VALUE -> row.getString(position);
            case BYTES -> row.getBytes(position);
            case LOCAL_TIME -> row.getObject(position, LocalDateTime.class);
            case INSTANT -> row.getObject(position, OffsetDateTime.class);
            case BOOLEAN, OTHER -> row.getObject(position);
        };
        return value == null ? null : convert(value);
    }

    private static BigDecimal number(Object value) {
        String text = value instanceof Boolean flag ? (flag ? "1" : "0") : text(value);
        try {
            BigDecimal number = text.length() > MAX_DIGITS ? null : new BigDecimal(text.strip()).stripTrailingZeros();
            if (number != null && Math.abs((long) number.scale()) <= MAX_DIGITS) {
                return number.setScale(Math.max(0, number.scale()));
            }
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException("it is not a number");
        }
        throw new IllegalArgumentException("it has over " + MAX_DIGITS + " digits");
    }

    private static String text(Object value) {
        if (value instanceof Enum<?> constant) {
            return constant.name();
        }
        if (Stream.of(CharSequence.class, Number.class, UUID.class, Character.class, Boolean.class)
                .noneMatch(type -> type.isInstance(value))) {
            throw new IllegalArgumentException("it is a " + value.getClass().getTypeName() + ", not a plain value");
        }
        return value.toString();
    }

    private static UUID uuid(Object value) {
        String text = text(value);
        if (!text.matches("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}")) {
            throw new IllegalArgumentException("it is not a UUID");
        }
        return UUID.fromString(text);
    }

    private static byte[] bytes(UUID value) {
        return ByteBuffer.allocate(16)
                .putLong(value.getMostSignificantBits())
                .putLong(value.getLeastSignificantBits())
                .array();
    }

    private static boolean bool(String text) {
        if (!text.matches("(?i)true|false|0|1")) {
            throw new IllegalArgumentException("it is not a boolean");
        }
        return text.equals("1") || Boolean.parseBoolean(text);
    }

    private static LocalDateTime localTime(Object value) {
        try {
            return value instanceof LocalDateTime time
                    ? time
                    : LocalDateTime.parse(value.toString().replace(' ', 'T'));
        } catch (DateTimeParseException e) {
            throw new IllegalArgumentException("the column has no time zone, so it takes a LocalDateTime. Convert the"
                    + " value to the zone that the column is kept in");
        }
    }

    private static Instant instant(Object value) {
        try {
            if (value instanceof java.util.Date date) {
                return date.toInstant();
            }
            return Instant.from(value instanceof TemporalAccessor time ? time : ZonedDateTime.parse(text(value)));
        } catch (DateTimeException e) {
            throw new IllegalArgumentException(
                    "the column has a time zone, so it takes an Instant or a time with an offset");
        }
    }
}
