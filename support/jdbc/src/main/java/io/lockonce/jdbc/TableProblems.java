package io.lockonce.jdbc;

import io.lockonce.internal.TemporarilyUnfitException;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Says why one of Lockonce's tables cannot be used, with the one cure that fits the application. */
public final class TableProblems {

    private TableProblems() {}

    /**
     * Explains why the database has refused a statement on the table.
     *
     * @throws SQLException the failure itself, if the connection is lost, or the database is down or busy
     */
    public static IllegalArgumentException refusal(TableName table, Connection connection, SQLException failure)
            throws SQLException {
        // A pool closes a broken connection. The rollback that follows then fails too, with no SQL state.
        if (SqlError.UNAVAILABLE.matches(failure) || connection.isClosed()) {
            throw failure;
        }
        return SqlError.READ_ONLY.matches(failure)
                ? new TemporarilyUnfitException(describe(table, failure), failure)
                : new IllegalArgumentException(describe(table, failure), failure);
    }

    private static String describe(TableName table, SQLException failure) {
        String answer = " (" + oneLine(failure.getMessage()) + "). ";
        if (failure instanceof PrimaryReads.StaleReadException) {
            return String.valueOf(failure.getMessage());
        } else if (SqlError.READ_ONLY.matches(failure)) {
            return "Lockonce must write to its table " + table + ", but the database or the connection is read-only"
                    + answer + "Connect the DataSource to the primary, with a connection that may write.";
        } else if (SqlError.NO_PRIVILEGE.matches(failure)) {
            return "The database user may not use Lockonce's table " + table + answer
                    + "Grant SELECT, INSERT, UPDATE and DELETE on the table to that user, with the use of its schema.";
        } else if (SqlError.NO_SUCH_COLUMN.matches(failure)) {
            return "The table " + table + " has other columns than Lockonce needs" + answer + "Set " + table.property()
                    + " to a name that is not in use.";
        }
        return "A statement that Lockonce needs on its table " + table + " was refused" + answer
                + "Allow it in the SQL firewall or proxy, or connect the DataSource directly to the database.";
    }

    static String missing(Ddl ddl, TableSetup setup, Connection connection) throws SQLException {
        return "Lockonce's table " + setup.name() + " does not exist. " + howToCreate(ddl, setup, connection);
    }

    /** Says how to get the table of a store that is not in use yet, or nothing if Lockonce will create it. */
    public static String whatItNeeds(Ddl ddl, TableSetup setup, Connection connection) throws SQLException {
        return setup.mode().appliesTo(connection.getMetaData().getURL())
                ? ""
                : " It needs the table " + setup.name() + ". " + howToCreate(ddl, setup, connection);
    }

    private static String howToCreate(Ddl ddl, TableSetup setup, Connection connection) throws SQLException {
        return setup.tool() == MigrationTool.NONE
                ? "Set " + setup.name().propertyBeside("initialize-schema") + "=always, and Lockonce creates it from"
                        + " classpath:" + ddl.resource() + "."
                : script(ddl, setup, connection);
    }

    static String notCreated(Ddl ddl, TableSetup setup, Connection connection, String reason) throws SQLException {
        return "Lockonce could not create its table " + setup.name() + " from classpath:" + ddl.resource() + ": "
                + oneLine(reason) + ". " + script(ddl, setup, connection);
    }

    private static String script(Ddl ddl, TableSetup setup, Connection connection) throws SQLException {
        String file = ddl.defaultName() + ".sql";
        String instruction = switch (setup.tool()) {
            case NONE -> "Run this SQL as a user who may create tables:\n\n";
            case FLYWAY ->
                "Add a Flyway migration with a version that no other has, such as db/migration/V2__" + file
                        + ", that has this SQL:\n\n";
            case LIQUIBASE ->
                "Include a file such as db/changelog/" + file + " in your Liquibase changelog, with this text:\n\n"
                        + "--liquibase formatted sql\n--changeset lockonce:" + setup.name() + "\n";
        };
        return instruction + ddl.withName(setup.name(), connection) + "\n";
    }

    private static String oneLine(@Nullable String message) {
        return String.valueOf(message).replaceAll("\\s+", " ").strip();
    }
}
