package io.lockonce.jdbc;

import java.sql.Connection;
import java.sql.SQLException;

/** The databases that Lockonce has SQL for. */
public enum Database {
    POSTGRESQL("PostgreSQL", 9, 6, "postgresql", "CAST(date_part('epoch', clock_timestamp()) * 1000 AS BIGINT)"),
    MYSQL("MySQL", 5, 7, "mysql", "(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)) DIV 1000)"),
    MARIADB("MariaDB", 10, 3, "mysql", MYSQL.now),
    /** Its CURRENT_TIMESTAMP stands still during a transaction. */
    H2(
            "H2",
            2,
            0,
            "h2",
            "(SELECT CAST(EXTRACT(EPOCH FROM EXECUTING_STATEMENT_START) * 1000 AS BIGINT)"
                    + " FROM INFORMATION_SCHEMA.SESSIONS WHERE SESSION_ID = SESSION_ID())");

    private final String title;
    private final int oldestMajor;
    private final int oldestMinor;
    private final String platform;
    private final String now;

    Database(String title, int oldestMajor, int oldestMinor, String platform, String now) {
        this.title = title;
        this.oldestMajor = oldestMajor;
        this.oldestMinor = oldestMinor;
        this.platform = platform;
        this.now = now;
    }

    /** Tells whether it is MySQL or MariaDB. */
    public boolean isMySqlFamily() {
        return this == MYSQL || this == MARIADB;
    }

    /**
     * Asks which database this is.
     *
     * @throws IllegalArgumentException if it is none of these, or is too old
     */
    public static Database of(Connection connection) throws SQLException {
        Database database = byName(connection);
        ServerVersion version = ServerVersion.of(connection);
        if (!version.isAtLeast(database.oldestMajor, database.oldestMinor)) {
            throw new IllegalArgumentException("The database is " + database.title + " " + version
                    + ", which is too old for Lockonce. Upgrade it to " + database.oldestMajor + "."
                    + database.oldestMinor + " or later.");
        }
        return database;
    }

    private static Database byName(Connection connection) throws SQLException {
        String product = connection.getMetaData().getDatabaseProductName();
        return switch (product) {
            case "PostgreSQL" -> POSTGRESQL;
            case "H2" -> H2;
            // The MySQL driver can connect to MariaDB and the reverse, so the product name is not enough.
            case "MySQL", "MariaDB" ->
                connection.getMetaData().getDatabaseProductVersion().contains("MariaDB") ? MARIADB : MYSQL;
            default -> throw new UnsupportedDatabaseException(product);
        };
    }

    /** Returns SQL for the database's clock, in milliseconds since 1970, whatever the session's time zone. */
    public String now() {
        return now;
    }

    /** Returns the clause with which an INSERT skips the rows whose key exists. H2 has no such clause. */
    public String skipOnDuplicate(String keyColumn) {
        return this == POSTGRESQL
                ? " ON CONFLICT DO NOTHING"
                : updateOnDuplicate(keyColumn, keyColumn + " = " + keyColumn);
    }

    /** Returns the clause with which an INSERT updates the row whose key exists. H2 has no such clause. */
    public String updateOnDuplicate(String keyColumn, String assignment) {
        return (this == POSTGRESQL ? " ON CONFLICT (" + keyColumn + ") DO UPDATE SET " : " ON DUPLICATE KEY UPDATE ")
                + assignment;
    }

    /** Returns the name of the DDL file for this database. */
    public String schemaFile() {
        return "schema-" + platform + ".sql";
    }
}
