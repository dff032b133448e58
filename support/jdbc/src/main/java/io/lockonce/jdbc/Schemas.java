package io.lockonce.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** Checks for Lockonce's tables, and creates them where that is wanted. */
public final class Schemas {

    private Schemas() {}

    /**
     * Returns once the probe works.
     *
     * @param mode when to run the DDL if the probe fails
     * @param properties the prefix of the {@code initialize-schema} property, for the message
     * @throws IllegalArgumentException if the table is missing or cannot be read
     */
    public static void require(
            Connection connection, ClassPathResource ddl, SchemaMode mode, String properties, Sql.Work<?> probe)
            throws SQLException {
        connection.setAutoCommit(true);
        try {
            probe.on(connection);
        } catch (SQLException missing) {
            if (!mode.appliesTo(connection.getMetaData().getURL())) {
                throw new IllegalArgumentException(advice(missing, ddl, properties), missing);
            }
            // Instances that start together can get in each other's way, so the second probe is the judge.
            ResourceDatabasePopulator populator = new ResourceDatabasePopulator(ddl);
            populator.setContinueOnError(true);
            populator.populate(connection);
            require(connection, ddl, SchemaMode.NEVER, properties, probe);
        }
    }

    static String advice(SQLException missing, ClassPathResource ddl, String properties) {
        return "Lockonce cannot read its table (" + missing.getMessage() + "). Create it with the DDL at classpath:"
                + ddl.getPath() + ", or set " + properties + ".initialize-schema=always.";
    }
}
