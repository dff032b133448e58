package io.lockonce.idempotent.internal.row;

import io.lockonce.idempotent.internal.payload.Sha256;
import io.lockonce.internal.Keys;
import io.lockonce.jdbc.Database;
import io.lockonce.jdbc.Sql;
import io.lockonce.support.orm.OrmSessions;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The state or version of the one row that a change is about, and the statements on it. */
final class RowValue {
    /** A row: its primary key, and what the column holds. */
    record Row(Map<Column, @Nullable Object> key, @Nullable Object value) {}

    final Table table;
    final Column column;
    private final Object id;
    private final Map<Column, @Nullable Object> conditions = new LinkedHashMap<>();

    RowValue(Table table, Column column, String idColumn, Object id, Map<String, @Nullable Object> conditions) {
        this.table = table;
        this.column = column;
        Column byId = table.column(idColumn);
        this.id = byId.convert(id);
        this.conditions.put(byId, this.id);
        conditions.forEach((name, value) -> {
            Column other = table.column(name);
            if (other.equals(column) || this.conditions.containsKey(other)) {
                throw new IllegalArgumentException(
                        "The column " + other.name() + " is in use, and cannot take a condition.");
            }
            this.conditions.put(other, value == null ? null : other.convert(value));
        });
    }

    /** Finds the row by its id and conditions, and locks it. */
    @Nullable
    Row lock(Connection connection) throws SQLException {
        return select(connection, conditions, " FOR UPDATE");
    }

    /** Finds a locked row again, even if it no longer meets the conditions. */
    @Nullable
    Row reread(Connection connection, Row row) throws SQLException {
        return select(connection, row.key(), " FOR UPDATE");
    }

    /**
     * Tells whether plain reads show an older row, as at MySQL's REPEATABLE READ. Other databases fail the lock
     * instead.
     */
    boolean isStaleInSnapshot(Connection connection, Row row) throws SQLException {
        if (table.database() != Database.MYSQL && table.database() != Database.MARIADB) {
            return false;
        }
        Row seen = select(connection, row.key(), "");
        return seen == null || !Objects.equals(seen.value(), row.value());
    }

    void write(Connection connection, Row row, Object value) throws SQLException {
        List<Object> parameters = new ArrayList<>(List.of(column.parameter(value)));
        String sql = "UPDATE " + table.sql() + " SET " + column.sql() + " = ?" + where(row.key(), parameters);
        Sql.update(connection, sql, parameters.toArray());
    }

    /** Makes Hibernate and MyBatis show the row as it is now. */
    void reloadInOrms(Row row) {
        Column first = table.key().get(0);
        OrmSessions.reload(
                table.name(), first.name(), Objects.requireNonNull(row.key().get(first)));
    }

    void requireNoStaleEntity(Row row) {
        Column first = table.key().get(0);
        OrmSessions.requireNoStaleWrite(
                table.name(), first.name(), Objects.requireNonNull(row.key().get(first)));
    }

    /** Returns a name that is the same for all ids that the usual collations take for equal. */
    String identity() {
        String plain =
                Normalizer.normalize(idText().strip(), Normalizer.Form.NFKD).replaceAll("\\p{M}", "");
        return Sha256.of("row", table.name().toLowerCase(Locale.ROOT), plain.toUpperCase(Locale.ROOT));
    }

    @Override
    public String toString() {
        return "Row " + Keys.quote(idText()) + " of " + table.name();
    }

    private String idText() {
        return id instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : id.toString();
    }

    private @Nullable Row select(Connection connection, Map<Column, @Nullable Object> by, String locking)
            throws SQLException {
        List<Object> parameters = new ArrayList<>();
        String keys = table.key().stream().map(Column::sql).collect(Collectors.joining(", "));
        String sql = "SELECT " + column.sql() + ", " + keys + " FROM " + table.sql() + where(by, parameters)
                + " LIMIT 2" + locking;
        List<Row> rows = Sql.query(connection, sql, (row, number) -> toRow(row), parameters.toArray());
        if (rows.size() > 1) {
            throw new IllegalStateException(this + " is more than one row. Use a unique column for the id, or add the"
                    + " conditions that tell the rows apart, such as their tenant.");
        }
        return rows.isEmpty() ? null : rows.get(0);
    }

    private Row toRow(ResultSet row) throws SQLException {
        Map<Column, @Nullable Object> key = new LinkedHashMap<>();
        for (Column part : table.key()) {
            key.put(part, part.read(row, key.size() + 2));
        }
        return new Row(key, column.read(row, 1));
    }

    private static String where(Map<Column, @Nullable Object> conditions, List<Object> parameters) {
        StringJoiner sql = new StringJoiner(" AND ", " WHERE ", "");
        conditions.forEach((column, value) -> {
            sql.add(column.sql() + (value == null ? " IS NULL" : " = ?"));
            if (value != null) {
                parameters.add(column.parameter(value));
            }
        });
        return sql.toString();
    }
}
