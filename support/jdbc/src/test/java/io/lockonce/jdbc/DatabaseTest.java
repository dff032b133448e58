package io.lockonce.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The versions are what drivers report. The tests have no servers that are so old. */
class DatabaseTest {

    @ParameterizedTest
    @CsvSource({
        "MySQL, 5.6.51-log, MySQL 5.6, 5.7",
        "MySQL, 5.5.5-10.2.44-MariaDB, MariaDB 10.2, 10.3",
        "PostgreSQL, 9.5.25, PostgreSQL 9.5, 9.6"
    })
    void anOldServerIsRefusedByItsVersion(String product, String version, String found, String needed) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Database.of(connectionTo(product, version)))
                .withMessageContainingAll(found, needed + " or later");
    }

    @ParameterizedTest
    @CsvSource({"MySQL, 5.7.44, MYSQL", "MySQL, 5.5.5-10.11.2-MariaDB, MARIADB", "MariaDB, 11.0.2-MariaDB, MARIADB"})
    void aLaterOneIsAccepted(String product, String version, Database expected) throws SQLException {
        assertThat(Database.of(connectionTo(product, version))).isEqualTo(expected);
    }

    private static Connection connectionTo(String product, String version) {
        String[] numbers = version.split("\\.");
        DatabaseMetaData about = answering(
                DatabaseMetaData.class,
                Map.of(
                        "getDatabaseProductName",
                        product,
                        "getDatabaseProductVersion",
                        version,
                        "getDatabaseMajorVersion",
                        Integer.valueOf(numbers[0]),
                        "getDatabaseMinorVersion",
                        Integer.valueOf(numbers[1])));
        return answering(Connection.class, Map.of("getMetaData", about));
    }

    private static <T> T answering(Class<T> type, Map<String, Object> answers) {
        return type.cast(Proxy.newProxyInstance(
                DatabaseTest.class.getClassLoader(),
                new Class<?>[] {type},
                (proxy, method, arguments) -> answers.get(method.getName())));
    }
}
