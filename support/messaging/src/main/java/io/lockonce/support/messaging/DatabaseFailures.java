package io.lockonce.support.messaging;

import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTransientConnectionException;
import java.util.List;
import org.jspecify.annotations.Nullable;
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
     * If the rollback after a failure fails too, only its error is thrown. The pool has closed a broken connection by
     * then, and says so with no SQL state. JPA wraps that in exceptions of its own, so Hikari's is known by its text.
     */
    private static boolean hidesBrokenConnection(Throwable thrown) {
        return thrown instanceof TransactionSystemException
                ? hasNoState(thrown.getCause())
                : hasNoState(thrown) && "Connection is closed".equals(thrown.getMessage());
    }

    private static boolean hasNoState(@Nullable Throwable thrown) {
        return thrown instanceof SQLException sql && sql.getSQLState() == null;
    }
}
