package io.lockonce.jdbc;

import io.lockonce.internal.Keys;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The name of one of Lockonce's tables, as the settings give it. Its letter case changes as that of a plain name in SQL
 * would, unless it is in double quotes. It is quoted in statements, so it may be a reserved word.
 */
public final class TableName {

    private static final Pattern VALID = Pattern.compile("(\"?)[\\w-]+\\1");

    /** These are no reserved words, and statements name them without quotes. */
    private static final Pattern OWN = Pattern.compile("lockonce_[a-z_]+");

    /** PostgreSQL would cut a longer name short without an error. */
    private static final int MAX_SCHEMA = 63;

    private static final int MAX_TABLE = MAX_SCHEMA - Schema.INDEX_SUFFIX.length();

    private final @Nullable String schema;
    private final String table;
    private final String property;

    private TableName(@Nullable String schema, String table, String property) {
        this.schema = schema;
        this.table = table;
        this.property = property;
    }

    /**
     * Checks the names.
     *
     * @param schema null or blank for the connection's own schema
     * @param property the table's setting, for messages. The schema's is beside it.
     * @throws IllegalArgumentException if a name has other characters than those of a plain name, or is too long
     */
    public static TableName of(@Nullable String schema, String table, String property) {
        String schemaProperty = beside(property, "schema");
        if (table.contains(".")) {
            throw new IllegalArgumentException(property + " is " + Keys.quote(table) + ", but it takes only the"
                    + " table's own name. Put the schema in " + schemaProperty + ".");
        }
        return new TableName(
                schema == null || schema.isBlank() ? null : checked(schema.strip(), MAX_SCHEMA, schemaProperty),
                checked(table.strip(), MAX_TABLE, property),
                property);
    }

    /** Tells whether the other name, with this suffix, could mean this table. Both must be in one schema. */
    public boolean clashesWith(TableName other, String suffix) {
        return bare(table).equalsIgnoreCase(bare(other.table) + suffix);
    }

    /** Returns the SQL for the table, or for the one in the same schema whose name has this suffix. */
    public String sql(DatabaseMetaData database, String suffix) throws SQLException {
        String own = unqualifiedSql(database, suffix);
        return schema == null ? own : schemaSql(database) + "." + own;
    }

    String unqualifiedSql(DatabaseMetaData database, String suffix) throws SQLException {
        return OWN.matcher(table).matches() ? table + suffix : quoted(database, stored(database, table, suffix));
    }

    /** Returns the schema's name as the database stores it, or null if none is set. */
    @Nullable
    String storedSchema(DatabaseMetaData database) throws SQLException {
        return schema == null ? null : stored(database, schema, "");
    }

    String schemaSql(DatabaseMetaData database) throws SQLException {
        return quoted(database, String.valueOf(storedSchema(database)));
    }

    /** Returns the name of the table's setting. */
    String property() {
        return property;
    }

    /** Returns the full name of another setting of the same store. */
    String propertyBeside(String name) {
        return beside(property, name);
    }

    @Override
    public String toString() {
        return (schema == null ? "" : bare(schema) + ".") + bare(table);
    }

    private static String checked(String name, int maxLength, String property) {
        if (!VALID.matcher(name).matches() || bare(name).length() > maxLength) {
            throw new IllegalArgumentException(property + " is " + Keys.quote(name) + ", which is not a name that"
                    + " Lockonce can use. Use 1 to " + maxLength + " ASCII letters, digits, '_' and '-'.");
        }
        return name;
    }

    private static String stored(DatabaseMetaData database, String name, String suffix) throws SQLException {
        if (name.startsWith("\"")) {
            return bare(name) + suffix;
        } else if (database.storesUpperCaseIdentifiers()) {
            return (name + suffix).toUpperCase(Locale.ROOT);
        }
        return database.storesLowerCaseIdentifiers() ? name.toLowerCase(Locale.ROOT) + suffix : name + suffix;
    }

    private static String quoted(DatabaseMetaData database, String name) throws SQLException {
        String quote = database.getIdentifierQuoteString();
        return quote + name + quote;
    }

    private static String bare(String name) {
        return name.replace("\"", "");
    }

    private static String beside(String property, String name) {
        return property.substring(0, property.lastIndexOf('.') + 1) + name;
    }
}
