package io.lockonce.idempotent.internal.row;

import io.lockonce.idempotent.IdempotencyKeyException;
import io.lockonce.internal.Keys;
import io.lockonce.jdbc.Database;
import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.support.SqlValue;

/**
 * A column, as the database describes it.
 *
 * @param sql its name, quoted
 * @param padded whether the database fills its text with spaces
 */
record Column(String name, String sql, ColumnType type, boolean padded, Database database) {
    /**
     * Converts the value to the Java type that is used for this column.
     *
     * @throws IdempotencyKeyException if it cannot be converted
     */
    Object convert(Object value) {
        try {
            return type.convert(value);
        } catch (IllegalArgumentException e) {
            throw new IdempotencyKeyException(
                    Keys.quote(value.toString()) + " does not fit the column " + name + ": " + e.getMessage() + ".", e);
        }
    }

    /** Tells whether an entity's property is known to stand for what has been read from this column. */
    boolean matches(@Nullable Object property, @Nullable Object stored) {
        try {
            return property != null && Objects.deepEquals(type.convert(property), stored);
        } catch (IllegalArgumentException needsTheOrmsConverter) {
            return false;
        }
    }

    @Nullable
    Object read(ResultSet row, int position) throws SQLException {
        Object value = type.read(row, position);
        return padded && value instanceof String text ? text.stripTrailing() : value;
    }

    /** Returns the statement parameter for a value that {@link #convert} has returned. */
    Object parameter(Object value) {
        if (value instanceof String || value instanceof UUID) {
            // Untyped, so that PostgreSQL takes it for an enum or a UUID where the column is one.
            return database == Database.POSTGRESQL ? new Untyped(value.toString()) : value.toString();
        }
        // PostgreSQL would not use an integer's index for a decimal.
        return value instanceof BigDecimal number
                        && number.scale() == 0
                        && number.toBigInteger().bitLength() < Long.SIZE
                ? (Object) number.longValue()
                : value;
    }

    private record Untyped(String text) implements SqlValue {
        @Override
        public void setValue(PreparedStatement statement, int position) throws SQLException {
            statement.setObject(position, text, Types.OTHER);
        }

        @Override
        public void cleanup() {}
    }
}
