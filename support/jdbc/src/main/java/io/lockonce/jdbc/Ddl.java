package io.lockonce.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.core.io.ClassPathResource;

/**
 * A script in one of the jars that creates a table. It is plain SQL with the default names, so that a migration tool
 * can run it as it is.
 *
 * @param resource its class path
 * @param defaultName the table's name there. The names of its index, and of a second table, begin with it.
 */
public record Ddl(String resource, String defaultName) {

    /** Returns the script for a table of this name. It creates the table's schema too, if that is missing. */
    String withName(TableName name, Connection connection) throws SQLException {
        DatabaseMetaData database = connection.getMetaData();
        StringBuilder script = new StringBuilder();
        // PostgreSQL asks for the right to create a schema even with IF NOT EXISTS.
        if (isSchemaMissing(name, connection)) {
            script.append("CREATE SCHEMA IF NOT EXISTS " + name.schemaSql(database) + ";\n\n");
        }
        Matcher names = Pattern.compile(defaultName + "(\\w*)").matcher(read());
        while (names.find()) {
            String suffix = names.group(1);
            String sql = suffix.equals(Schema.INDEX_SUFFIX)
                    ? name.unqualifiedSql(database, suffix)
                    : name.sql(database, suffix);
            names.appendReplacement(script, Matcher.quoteReplacement(sql));
        }
        return names.appendTail(script).toString().strip();
    }

    private static boolean isSchemaMissing(TableName name, Connection connection) throws SQLException {
        DatabaseMetaData database = connection.getMetaData();
        String wanted = name.storedSchema(database);
        // MySQL's drivers list its schemas as catalogs, unless they are told otherwise.
        return wanted != null
                && !lists(database.getSchemas(), wanted)
                && !(isMySql(connection) && lists(database.getCatalogs(), wanted));
    }

    private static boolean isMySql(Connection connection) throws SQLException {
        Database database = Database.of(connection);
        return database.isMySqlFamily();
    }

    private static boolean lists(ResultSet names, String wanted) throws SQLException {
        try (names) {
            while (names.next()) {
                if (wanted.equals(names.getString(1))) {
                    return true;
                }
            }
            return false;
        }
    }

    private String read() {
        try {
            return new ClassPathResource(resource).getContentAsString(UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
