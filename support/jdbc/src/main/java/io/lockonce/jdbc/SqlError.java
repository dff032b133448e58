package io.lockonce.jdbc;

import java.sql.SQLException;
import java.util.function.Predicate;

/** Kinds of database errors, recognised by their SQL state or by the vendor's error code. */
@SuppressWarnings("ImmutableEnumChecker") // The predicates have no state.
public enum SqlError {
    /** The database has rolled back, for a deadlock or a serialization failure. */
    ROLLED_BACK(state("40")),
    /** H2 has found that another transaction is changing the row. */
    CONCURRENT_UPDATE(state("90131")),
    /** InnoDB has refused a row or a table that is newer than the transaction's snapshot. */
    NEWER_THAN_SNAPSHOT(e -> e.getErrorCode() == 1020 || e.getErrorCode() == 1412),
    /** The user name or password is wrong. */
    LOGIN_REFUSED(state("28")),
    /** A table, a column or a privilege is missing. */
    NO_ACCESS_TO_TABLE(state("42"));

    private final Predicate<SQLException> test;

    SqlError(Predicate<SQLException> test) {
        this.test = test;
    }

    /** Tells whether the exception is of this kind. */
    public boolean matches(SQLException e) {
        return test.test(e);
    }

    private static Predicate<SQLException> state(String prefix) {
        return e -> String.valueOf(e.getSQLState()).startsWith(prefix);
    }
}
