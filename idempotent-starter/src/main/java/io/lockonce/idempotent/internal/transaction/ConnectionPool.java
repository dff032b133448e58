package io.lockonce.idempotent.internal.transaction;

import io.lockonce.idempotent.IdempotencyStoreException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** One of the application's pools: its isolation level, and how many connections Lockonce's transactions may take. */
final class ConnectionPool {

    private static final Duration MAX_WAIT = Duration.ofSeconds(30);

    private final int defaultIsolation;
    private final int impliedIsolation;
    private final String address;
    private final Semaphore room;

    ConnectionPool(DataSource source) {
        DataSource innermost = source;
        while (innermost instanceof DelegatingDataSource wrapper && wrapper.getTargetDataSource() != null) {
            innermost = wrapper.getTargetDataSource();
        }
        BeanWrapper settings = new BeanWrapperImpl(innermost);
        try (Connection connection = source.getConnection()) {
            defaultIsolation = connection.getTransactionIsolation();
            address = addressOf(connection);
            // MySQL's default, REPEATABLE READ, would take a snapshot before a lock inside the work is acquired. So it
            // is used only if the application has set it.
            boolean vendors = defaultIsolation == Connection.TRANSACTION_REPEATABLE_READ
                    && String.valueOf(connection.getMetaData().getDatabaseProductName())
                            .matches("MySQL|MariaDB")
                    && !address.toLowerCase(Locale.ROOT).contains("isolation")
                    && setting(settings, "transactionIsolation", "defaultTransactionIsolation") == null;
            impliedIsolation = vendors
                    ? Connection.TRANSACTION_READ_COMMITTED
                    : Math.max(defaultIsolation, Connection.TRANSACTION_READ_COMMITTED);
        } catch (SQLException e) {
            throw new IdempotencyStoreException("The database could not be reached: " + e.getMessage(), e);
        }
        int size = setting(settings, "maximumPoolSize", "maxActive", "maxTotal") instanceof Integer known
                ? known
                : Integer.MAX_VALUE;
        room = new Semaphore(Math.max(1, size - 1), true);
    }

    int defaultIsolation() {
        return defaultIsolation;
    }

    /** Returns the level for work that declares none: READ COMMITTED, unless the application has set a stricter one. */
    int impliedIsolation() {
        return impliedIsolation;
    }

    boolean gave(Connection connection) {
        try {
            return address.equals(addressOf(connection));
        } catch (SQLException broken) {
            return false;
        }
    }

    /**
     * Waits until Lockonce can begin a transaction and still leave one connection free. The work may need a second
     * connection, as for {@code REQUIRES_NEW}, where without Lockonce it needed only one.
     *
     * @return what to run when the transaction has ended
     */
    Runnable reserve() {
        try {
            if (room.tryAcquire(MAX_WAIT.toNanos(), TimeUnit.NANOSECONDS)) {
                return room::release;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        throw new IdempotencyStoreException(
                "No transaction could be begun for the call: other idempotent calls hold the pool's connections. For"
                        + " slow work, set transactional = false. With steps, do it in an outside step.",
                null);
    }

    private static String addressOf(Connection connection) throws SQLException {
        return connection.getMetaData().getURL() + " "
                + connection.getMetaData().getUserName();
    }

    /** The pools have different names for a setting, and give it as negative if it is not set. */
    private static @Nullable Object setting(BeanWrapper pool, String... names) {
        return Stream.of(names)
                .filter(pool::isReadableProperty)
                .flatMap(name -> Stream.ofNullable(pool.getPropertyValue(name)))
                .filter(value -> !(value instanceof Integer number && number < 0))
                .findFirst()
                .orElse(null);
    }
}
