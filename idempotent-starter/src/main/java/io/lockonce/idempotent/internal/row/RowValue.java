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
import java.util.Collection;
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
    record Row(Map<Column, @Nullable Object> key, @Nullable Object value) {
        boolean hasKeyOf(Row other) {
            return Objects.deepEquals(key.values().toArray(), other.key.values().toArray());
        }
    }

    /** A second row is read only to find out that there is one. */
    private static final String LOCK = " LIMIT 2 FOR UPDATE";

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

    private RowValue(Table table, Column column, Object id, Map<Column, @Nullable Object> key) {
        this.table = table;
        this.column = column;
        this.id = id;
        conditions.putAll(key);
    }

    /** Returns another column of a row, in this table or in one that shares its primary key. */
    RowValue otherColumn(Row row, Table in, Column other) {
        if (in.equals(table)) {
            return new RowValue(table, other, id, row.key());
        }
        Map<Column, @Nullable Object> key = new LinkedHashMap<>();
        for (Column part : in.key()) {
            // The parts of a composite key are matched by name, which fails if the tables differ in them.
            Column own = table.key().size() == 1 ? table.key().get(0) : table.column(part.name());
            key.put(part, part.convert(Objects.requireNonNull(row.key().get(own))));
        }
        return new RowValue(in, other, id, key);
    }

    /** Finds the row by its id, its conditions and those of a scope, and locks it. */
    @Nullable
    Row lock(Connection connection, List<SqlCondition> scope) throws SQLException {
        return select(connection, conditions, scope, LOCK);
    }

    /** As {@link #lock}, but of several rows it takes the one with the highest value. */
    @Nullable
    Row lockHighest(Connection connection, List<SqlCondition> scope) throws SQLException {
        String order = " ORDER BY " + column.sql() + " IS NULL, " + column.sql() + " DESC";
        return select(connection, conditions, scope, order + " LIMIT 1 FOR UPDATE");
    }

    /** Tells whether a plain read finds such a row. */
    boolean exists(Connection connection, List<SqlCondition> scope) throws SQLException {
        return select(connection, conditions, scope, " LIMIT 1") != null;
    }

    /** Finds a locked row again, even if it no longer meets the conditions. */
    @Nullable
    Row reread(Connection connection, Row row) throws SQLException {
        return select(connection, row.key(), List.of(), LOCK);
    }

    /**
     * Tells whether plain reads show an older row, as at MySQL's REPEATABLE READ. Other databases fail the lock
     * instead.
     */
    boolean isStaleInSnapshot(Connection connection, Row row) throws SQLException {
        if (table.database() != Database.MYSQL && table.database() != Database.MARIADB) {
            return false;
        }
        Row seen = select(connection, row.key(), List.of(), "");
        return seen == null || !Objects.equals(seen.value(), row.value());
    }

    void write(Connection connection, Row row, Object value) throws SQLException {
        List<Object> parameters = new ArrayList<>(List.of(column.parameter(value)));
        String sql = "UPDATE " + table.sql() + " SET " + column.sql() + " = ?" + where(row.key(), parameters);
        Sql.update(connection, sql, parameters.toArray());
    }

    /** Inserts a row with this value, the id, and what the conditions and the rules ask for. */
    void insert(Connection connection, Object value, RowRules rules) throws SQLException {
        Map<Column, @Nullable Object> bound = new LinkedHashMap<>();
        conditions.forEach((each, wanted) -> bound.put(each, wanted == null ? null : each.parameter(wanted)));
        bound.put(column, column.parameter(value));
        for (VersionColumn version : rules.versions()) {
            if (version.table().equals(table)) {
                bound.putIfAbsent(version.column(), version.first());
            }
        }
        Map<Column, String> values = new LinkedHashMap<>();
        bound.keySet().forEach(each -> values.put(each, "?"));
        List<@Nullable Object> parameters = new ArrayList<>(bound.values());
        for (SqlCondition.Assignment rule : rules.scope().valuesOfNewRow()) {
            if (table.hasColumn(rule.column()) && values.putIfAbsent(table.column(rule.column()), rule.sql()) == null) {
                parameters.addAll(rule.parameters());
            }
        }
        String sql = "INSERT INTO " + table.sql() + " (" + names(values.keySet()) + ") VALUES ("
                + String.join(", ", values.values()) + ")";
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

    private @Nullable Row select(
            Connection connection, Map<Column, @Nullable Object> by, List<SqlCondition> scope, String end)
            throws SQLException {
        List<Object> parameters = new ArrayList<>();
        String sql = "SELECT " + column.sql() + ", " + names(table.key()) + " FROM " + table.sql() + " "
                + SqlCondition.ALIAS + where(by, parameters);
        if (!scope.isEmpty()) {
            SqlCondition all = SqlCondition.join("AND", scope);
            sql += " AND " + all.sql();
            parameters.addAll(all.parameters());
        }
        List<Row> rows = Sql.query(connection, sql + end, (row, number) -> toRow(row), parameters.toArray());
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

    private static String names(Collection<Column> columns) {
        return columns.stream().map(Column::sql).collect(Collectors.joining(", "));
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
