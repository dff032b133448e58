package io.lockonce.idempotent.internal.row;

import io.lockonce.internal.Keys;
import io.lockonce.jdbc.Database;
import io.lockonce.jdbc.Sql;
import io.lockonce.jdbc.SqlError;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;
import org.springframework.util.StringUtils;

/**
 * A table, as the database describes it. Only names from that description are ever put into SQL.
 *
 * @param written its name as the application has given it
 * @param name its name without schema or quotes
 * @param schema its schema, if the application has given one
 * @param inDefaultSchema whether its name alone also finds it
 * @param sql its whole name, quoted
 * @param key the columns of its primary key
 * @param uniqueIndexes the names of each one's columns, with the primary key as one of them
 */
public record Table(
        String written,
        String name,
        @Nullable String schema,
        boolean inDefaultSchema,
        String sql,
        List<Column> columns,
        List<Column> key,
        List<List<String>> uniqueIndexes,
        Database database) {
    private static final String PRIMARY = "PRIMARY";
    private static final String PART = "([\\p{L}\\p{N}_$]+|\"[^\"`\\p{Cntrl}]+\"|`[^\"`\\p{Cntrl}]+`)";
    private static final Pattern NAME = Pattern.compile("(?:" + PART + "\\.)?" + PART);
    private static final String POSTGRES_INDEXES = """
            SELECT CASE WHEN indisprimary THEN 'PRIMARY' ELSE CAST(indexrelid AS text) END AS key_name,
                   attname AS column_name
            FROM pg_index CROSS JOIN generate_series(0, indnkeyatts - 1) AS part
                 JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[part]
            WHERE indrelid = CAST(? AS regclass) AND (indisprimary OR (indisunique AND indisvalid))""";

    /** Looks a table up, or throws an {@link IllegalArgumentException} that says why it cannot be used. */
    static Table read(Connection connection, String written) throws SQLException {
        Matcher parts = NAME.matcher(written.strip());
        if (!parts.matches()) {
            throw new IllegalArgumentException(
                    Keys.quote(written) + " is not a table's name. Write it like orders or shop.orders.");
        }
        DatabaseMetaData about = connection.getMetaData();
        Database database = Database.of(connection);
        String quote = about.getIdentifierQuoteString();
        String schema = parts.group(1) == null ? null : stored(about, parts.group(1));
        String name = stored(about, parts.group(2));
        String sql = (schema == null ? "" : quote + schema + quote + ".") + quote + name + quote;
        List<Column> columns = columns(connection, database, sql, quote);
        Map<String, List<String>> indexes = uniqueIndexes(connection, database, schema, name, sql);
        List<String> keyNames = indexes.getOrDefault(PRIMARY, List.of());
        List<Column> key = columns.stream()
                .filter(column -> keyNames.contains(column.name()))
                .toList();
        if (key.isEmpty()) {
            throw new IllegalArgumentException("The table " + sql + " has no primary key to find a changed row by.");
        }
        boolean inDefaultSchema = schema == null || isInDefaultSchema(connection, database, schema, sql);
        return new Table(
                written.strip(),
                name,
                schema,
                inDefaultSchema,
                sql,
                columns,
                key,
                List.copyOf(indexes.values()),
                database);
    }

    /** Tells whether a name in an ORM's mapping, which may have quotes and a schema, means this table. */
    public boolean isNamed(String mapped) {
        String[] parts = StringUtils.delimitedListToStringArray(unquoted(mapped), ".");
        if (!parts[parts.length - 1].equalsIgnoreCase(name)) {
            return false;
        }
        return parts.length == 1 ? inDefaultSchema : schema == null || schema.equalsIgnoreCase(parts[parts.length - 2]);
    }

    /** Tells whether it has a column with this name, in any letter case. */
    public boolean hasColumn(String written) {
        String bare = unquoted(written.strip());
        return columns.stream().anyMatch(column -> column.name().equalsIgnoreCase(bare));
    }

    /** As {@link #column}, for one that holds a version: a number, or if that is allowed, a timestamp. */
    Column versionColumn(String written, boolean mayBeTime) {
        Column column = column(written);
        boolean time = column.type() == ColumnType.INSTANT || column.type() == ColumnType.LOCAL_TIME;
        if (column.type() != ColumnType.NUMBER && !(time && mayBeTime)) {
            throw new IllegalArgumentException("The column " + column.name() + " of " + sql + " must be a number"
                    + (mayBeTime ? " or a timestamp" : "") + " to hold a version.");
        }
        return column;
    }

    /** Returns the column with this name, in any letter case, or throws an {@link IllegalArgumentException}. */
    Column column(String written) {
        String bare = unquoted(written.strip());
        return columns.stream()
                .filter(column -> column.name().equalsIgnoreCase(bare))
                .min(Comparator.comparing(column -> !column.name().equals(bare)))
                .orElseThrow(() -> new IllegalArgumentException(
                        "The table " + sql + " has no column " + Keys.quote(written) + ". It has "
                                + columns.stream().map(Column::name).toList() + "."));
    }

    /**
     * Tells whether a unique index keeps a second row with the same id out. It may have further columns, such as a
     * tenant, but none that would tell two such rows apart: the state, or a primary key of their own.
     */
    boolean keepsUnique(Column id, Column state) {
        List<String> keyNames = key.stream().map(Column::name).toList();
        return uniqueIndexes.stream()
                .anyMatch(index -> index.contains(id.name())
                        && !index.contains(state.name())
                        && (key.contains(id) || !index.containsAll(keyNames)));
    }

    private static boolean isInDefaultSchema(Connection connection, Database database, String schema, String sql)
            throws SQLException {
        return switch (database) {
            case POSTGRESQL ->
                Sql.query(
                                connection,
                                "SELECT pg_table_is_visible(CAST(? AS regclass))",
                                (row, number) -> row.getBoolean(1),
                                sql)
                        .get(0);
            case MYSQL, MARIADB -> schema.equals(connection.getCatalog()) || schema.equals(connection.getSchema());
            case H2 -> schema.equals(connection.getSchema());
        };
    }

    private static List<Column> columns(Connection connection, Database database, String table, String quote)
            throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet none = statement.executeQuery("SELECT * FROM " + table + " WHERE 1 = 0")) {
            ResultSetMetaData about = none.getMetaData();
            List<Column> columns = new ArrayList<>();
            for (int i = 1; i <= about.getColumnCount(); i++) {
                String name = about.getColumnName(i);
                columns.add(new Column(
                        name,
                        quote + name.replace(quote, quote + quote) + quote,
                        ColumnType.of(database, about.getColumnType(i), about.getColumnTypeName(i)),
                        about.getColumnType(i) == Types.CHAR,
                        database));
            }
            return List.copyOf(columns);
        } catch (SQLException e) {
            if (SqlError.NO_ACCESS_TO_TABLE.matches(e) || SqlError.UNKNOWN_SCHEMA.matches(e)) {
                throw new IllegalArgumentException("The table " + table + " cannot be read: " + e.getMessage(), e);
            }
            throw e;
        }
    }

    private static Map<String, List<String>> uniqueIndexes(
            Connection connection, Database database, @Nullable String schema, String name, String sql)
            throws SQLException {
        MultiValueMap<String, String> indexes = new LinkedMultiValueMap<>();
        if (database == Database.H2) {
            DatabaseMetaData about = connection.getMetaData();
            String in = schema == null ? connection.getSchema() : schema;
            try (ResultSet key = about.getPrimaryKeys(null, in, name);
                    ResultSet unique = about.getIndexInfo(null, in, name, true, true)) {
                while (key.next()) {
                    indexes.add(PRIMARY, key.getString("column_name"));
                }
                while (unique.next()) {
                    indexes.add(unique.getString("index_name"), unique.getString("column_name"));
                }
            }
            return indexes;
        }
        // The drivers' own metadata would not follow the search path to the table that the statements will use.
        RowMapper<String[]> part =
                (row, number) -> new String[] {row.getString("key_name"), row.getString("column_name")};
        List<String[]> parts = database == Database.POSTGRESQL
                ? Sql.query(connection, POSTGRES_INDEXES, part, sql)
                : Sql.query(connection, "SHOW KEYS FROM " + sql + " WHERE Non_unique = 0", part);
        parts.forEach(each -> indexes.add(each[0], each[1]));
        return indexes;
    }

    /** Changes a name's case as the database would. Names are always quoted, since {@code order} is a reserved word. */
    private static String stored(DatabaseMetaData about, String written) throws SQLException {
        if (!unquoted(written).equals(written)) {
            return unquoted(written);
        }
        if (about.storesUpperCaseIdentifiers()) {
            return written.toUpperCase(Locale.ROOT);
        }
        return about.storesLowerCaseIdentifiers() ? written.toLowerCase(Locale.ROOT) : written;
    }

    static String unquoted(String name) {
        return StringUtils.deleteAny(name, "\"`");
    }
}
