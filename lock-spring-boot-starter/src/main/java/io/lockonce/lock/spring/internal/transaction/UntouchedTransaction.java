package io.lockonce.lock.spring.internal.transaction;

import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.springframework.jdbc.datasource.ConnectionProxy;
import org.springframework.util.ClassUtils;

/**
 * Tells whether a transaction has yet to touch a table, and so can have no snapshot.
 *
 * <p>With auto-commit off, MySQL and MariaDB begin a transaction at the first statement that uses a table. Each of
 * their replies has a flag that says whether they have, and the driver keeps it. It is read from the driver because a
 * statement that asks could be answered by a proxy, or by another shard. Where the flag cannot be read, the answer is
 * no.
 */
final class UntouchedTransaction {

    /** SERVER_STATUS_IN_TRANS, in the protocol. */
    private static final int IN_TRANSACTION = 1;

    static final List<Driver> DRIVERS = List.of(
            new Driver(
                    List.of(
                            new Getter("org.mariadb.jdbc.Connection", "getContext"),
                            new Getter("org.mariadb.jdbc.client.Context", "getServerStatus")),
                    status -> status instanceof Integer flags && (flags & IN_TRANSACTION) == 0),
            new Driver(
                    List.of(
                            new Getter("com.mysql.cj.jdbc.JdbcConnection", "getSession"),
                            new Getter("com.mysql.cj.Session", "getServerSession"),
                            new Getter("com.mysql.cj.protocol.ServerSession", "inTransactionOnServer")),
                    Boolean.FALSE::equals));

    record Getter(String type, String method) {}

    /** The getters that lead from a driver's connection to the flag. */
    record Driver(List<Getter> path, Predicate<Object> untouched) {}

    private UntouchedTransaction() {}

    static boolean isOn(Connection connection) throws SQLException {
        if (isNotFetchedYet(connection)) {
            return true;
        }
        for (Driver driver : DRIVERS) {
            Class<?> type = Wrappers.typeBehind(connection, driver.path().get(0).type());
            if (type != null) {
                // The flag is old if the last reply was an error, or came from the query cache.
                try (Statement refresh = connection.createStatement()) {
                    refresh.execute("SELECT 1");
                }
                return flagIsClear(driver, connection.unwrap(type));
            }
        }
        return false;
    }

    /** Any other question would make Spring's lazy proxy fetch its connection, and so fix the thread's route. */
    private static boolean isNotFetchedYet(Connection connection) {
        return connection instanceof ConnectionProxy && connection.toString().startsWith("Lazy Connection proxy");
    }

    private static boolean flagIsClear(Driver driver, Object connection) {
        try {
            Object value = connection;
            for (Getter getter : driver.path()) {
                Method method = ClassUtils.forName(getter.type(), UntouchedTransaction.class.getClassLoader())
                        .getMethod(getter.method());
                value = Objects.requireNonNullElse(method.invoke(value), "none");
            }
            return driver.untouched().test(value);
        } catch (ReflectiveOperationException | IllegalArgumentException unknownVersion) {
            return false;
        }
    }
}
