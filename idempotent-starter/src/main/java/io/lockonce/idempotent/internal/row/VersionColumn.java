package io.lockonce.idempotent.internal.row;

import io.lockonce.idempotent.internal.row.RowValue.Row;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.time.temporal.Temporal;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The column of the application's optimistic lock. Raising it keeps an older copy of the row from being saved. */
record VersionColumn(Table table, Column column, Function<Timestamp, Object> timeParameter) {

    /** Looks the column up, or throws an {@link IllegalArgumentException} if it cannot hold a version. */
    static VersionColumn of(Table table, EntityMapping.Version version) {
        return new VersionColumn(table, table.versionColumn(version.column(), true), version.parameter());
    }

    boolean isColumn(Table in, Column other) {
        return table.equals(in) && column.equals(other);
    }

    /** Tells whether a change writes this column, however it spells the table's name. */
    boolean isWrittenBy(RowValue change) {
        return table.name().equals(change.table.name()) && column.name().equals(change.column.name());
    }

    /** Returns the statement parameter for a new row's version. */
    Object first() {
        return column.type() == ColumnType.NUMBER ? 0 : now();
    }

    @Nullable
    Object read(Connection connection, RowValue changed, Row row) throws SQLException {
        Row version = lock(connection, changed, row);
        return version == null ? null : version.value();
    }

    /** Returns the version of a changed row, with the primary key of the table that holds it. */
    @Nullable
    Row lock(Connection connection, RowValue changed, Row row) throws SQLException {
        return changed.otherColumn(row, table, column).lock(connection, List.of());
    }

    void raise(Connection connection, RowValue changed, Row row) throws SQLException {
        RowValue version = changed.otherColumn(row, table, column);
        Row old = Objects.requireNonNull(version.lock(connection, List.of()), () -> version + " does not exist.");
        if (column.type() == ColumnType.NUMBER) {
            BigDecimal number = old.value() instanceof BigDecimal value ? value : BigDecimal.ZERO;
            version.write(connection, old, number.add(BigDecimal.ONE));
            return;
        }
        version.write(connection, old, now());
        // The time has not moved if the column keeps whole seconds, or the last writer's clock is ahead.
        if (old.value() instanceof Temporal before
                && read(connection, changed, row) instanceof Temporal after
                && before.until(after, ChronoUnit.MICROS) <= 0) {
            version.write(connection, old, before.plus(1, ChronoUnit.SECONDS));
        }
    }

    private Object now() {
        return timeParameter.apply(Timestamp.from(Instant.now().truncatedTo(ChronoUnit.MICROS)));
    }
}
