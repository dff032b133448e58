package io.lockonce.lock.spring.internal.backend;

import io.lockonce.jdbc.Database;
import io.lockonce.jdbc.Ddl;
import io.lockonce.jdbc.TableName;
import io.lockonce.jdbc.TableProblems;
import io.lockonce.jdbc.TableSetup;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.springframework.beans.factory.ListableBeanFactory;

/** Tells an application that has a database, and no lock server, all that it needs for the next start to work. */
final class JdbcCure {

    private static final String CHOOSE = "Set lockonce.lock.backend=jdbc.";

    private JdbcCure() {}

    static String of(ListableBeanFactory beans, JdbcBackendConfiguration.Settings settings) {
        try (Connection connection = beans.getBean(DataSource.class).getConnection()) {
            Database database;
            try {
                database = Database.of(connection);
            } catch (IllegalArgumentException unsupported) {
                return RedisBackendConfiguration.HOW_TO_SET_UP;
            }
            TableName name = TableName.of(settings.schema(), settings.table(), "lockonce.lock.jdbc.table");
            return CHOOSE
                    + TableProblems.whatItNeeds(
                            new Ddl("io/lockonce/lock/jdbc/" + database.schemaFile(), "lockonce_lock"),
                            new TableSetup(name, settings.initializeSchema(), TableSetup.toolOf(beans)),
                            connection);
        } catch (SQLException | RuntimeException shownByTheNextStart) {
            return CHOOSE;
        }
    }
}
