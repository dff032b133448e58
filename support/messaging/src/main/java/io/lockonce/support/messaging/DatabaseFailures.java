package io.lockonce.support.messaging;

import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTransientConnectionException;
import java.util.List;
import org.springframework.transaction.CannotCreateTransactionException;
import org.springframework.transaction.TransactionSystemException;

/** Recognises an outage of the application's own database, which says nothing about the message. */
final class DatabaseFailures {

    private static final List<Class<?>> TYPES = List.of(
            CannotCreateTransactionException.class,
            SQLNonTransientConnectionException.class,
            SQLRecoverableException.class);

    /** A connection error; and PostgreSQL shutting down, crashed, starting, or out of connections. */
    private static final List<String> STATES = List.of("08", "57P01", "57P02", "57P03", "53300");

    private DatabaseFailures() {}

    /** Judges one exception, without its causes. */
    static boolean isOutage(Throwable thrown) {
        return TYPES.stream().anyMatch(type -> type.isInstance(thrown))
                || isPoolTimeout(thrown)
                || hidesBrokenConnection(thrown)
                || (thrown instanceof SQLException sql
                        && STATES.stream().anyMatch(String.valueOf(sql.getSQLState())::startsWith));
    }

    /** MariaDB's driver uses the same class for any error that it does not know, such as a trigger's. */
    private static boolean isPoolTimeout(Throwable thrown) {
        return thrown instanceof SQLTransientConnectionException sql
                && (sql.getSQLState() == null || sql.getCause() instanceof SQLException);
    }

    /**
     * After a failed commit, Spring rolls back and throws only that error. Hikari has closed a broken connection by
     * then, and says so with no SQL state.
     */
    private static boolean hidesBrokenConnection(Throwable thrown) {
        return thrown instanceof TransactionSystemException
                && thrown.getCause() instanceof SQLException sql
                && sql.getSQLState() == null;
    }
}
