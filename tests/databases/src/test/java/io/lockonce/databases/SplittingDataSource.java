package io.lockonce.databases;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/**
 * An imitation of a proxy that sends reads to a replica. The replica is a snapshot of the same database, which stays
 * behind for good, so that no test depends on timing.
 */
final class SplittingDataSource extends DriverManagerDataSource implements AutoCloseable {

    /** Which plain SELECTs go to the replica. */
    enum Split {
        /** As in ProxySQL and ShardingSphere. */
        OUTSIDE_TRANSACTIONS,
        /** As in Pgpool-II. */
        UNTIL_THE_TRANSACTION_WRITES,
        ALL
    }

    private final Split split;
    private volatile Connection replica;

    SplittingDataSource(String url, Split split) {
        super(url);
        this.split = split;
    }

    /** From now on, the replica shows the database as it is at this moment. */
    SplittingDataSource fallBehind() throws SQLException {
        Connection snapshot = super.getConnection();
        snapshot.setAutoCommit(false);
        snapshot.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        snapshot.createStatement().execute("SELECT * FROM lockonce_lock");
        replica = snapshot;
        return this;
    }

    @Override
    public Connection getConnection() throws SQLException {
        Connection primary = super.getConnection();
        boolean[] hasWritten = {false};
        return (Connection) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Connection.class}, (proxy, method, arguments) -> {
                    Connection target = primary;
                    if (method.getName().equals("prepareStatement")) {
                        boolean read = arguments[0].toString().matches("SELECT (?!.*(FOR UPDATE|SHARE MODE)).*");
                        boolean inTransaction = !primary.getAutoCommit();
                        hasWritten[0] |= inTransaction && !read;
                        boolean stays = switch (split) {
                            case OUTSIDE_TRANSACTIONS -> inTransaction;
                            case UNTIL_THE_TRANSACTION_WRITES -> hasWritten[0];
                            case ALL -> false;
                        };
                        target = read && !stays && replica != null ? replica : primary;
                    } else if (arguments == null && method.getName().matches("commit|rollback")) {
                        hasWritten[0] = false;
                    }
                    try {
                        return method.invoke(target, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getTargetException();
                    }
                });
    }

    @Override
    public void close() throws SQLException {
        if (replica != null) {
            replica.close();
        }
    }
}
