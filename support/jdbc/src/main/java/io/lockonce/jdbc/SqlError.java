package io.lockonce.jdbc;

import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTimeoutException;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Kinds of database errors, recognised by their SQL state or by the vendor's error code. */
@SuppressWarnings("ImmutableEnumChecker") // The predicates have no state.
public enum SqlError {
    /** The database has rolled back, for a deadlock or a serialization failure. */
    ROLLED_BACK(state("40")),
    /** A statement has met a change that is newer than its snapshot. InnoDB reports a deadlock in the same way. */
    SERIALIZATION_FAILURE(state("40001")),
    /** PostgreSQL takes no more statements in a transaction in which one has failed. */
    TRANSACTION_ABORTED(state("25P02")),
    /** InnoDB or H2 has given up waiting for a row's lock, or was told not to wait. */
    LOCK_NOT_AVAILABLE(code(1205, 3572, 50200)),
    /** The key is in the table already. */
    DUPLICATE_KEY(state("23505").or(code(1062))),
    /**
     * Bad data, a constraint or a trigger, so trying again would not help. The codes are MySQL's, for text outside the
     * column's character set and for a failed check.
     */
    DATA_REJECTED(state("01", "22", "23", "45", "P0").or(code(1267, 1366, 3988, 3819))),
    /** H2 has found that another transaction is changing the row. */
    CONCURRENT_UPDATE(state("90131")),
    /** InnoDB has refused a row or a table that is newer than the transaction's snapshot. */
    NEWER_THAN_SNAPSHOT(code(1020, 1412)),
    /** The user name or password is wrong. */
    LOGIN_REFUSED(state("28")),
    /** The schema does not exist, on PostgreSQL or H2. */
    UNKNOWN_SCHEMA(state("3F", "90079")),
    /** A table, a column or a privilege is missing. */
    NO_ACCESS_TO_TABLE(state("42")),
    /** The table or its schema does not exist. */
    NO_SUCH_TABLE(state("42P01", "42S02", "42S03", "42S04", "3F", "90079").or(code(1049))),
    /** The table has no such column. */
    NO_SUCH_COLUMN(state("42703", "42S22")),
    /** The user lacks a privilege. */
    NO_PRIVILEGE(state("42501", "90096").or(code(1044, 1142, 1143))),
    /** The server, the session or the transaction is read-only. MySQL's driver refuses by itself, with no code. */
    READ_ONLY(state("25006", "90097")
            .or(code(1290, 1792, 1836))
            .or(state("S1009").and(e -> String.valueOf(e.getMessage()).contains("read-only")))),
    /** The connection is lost, or the server is stopping, overloaded or busy, so trying again can help. */
    UNAVAILABLE(state("08", "40", "53", "55P03", "57", "58", "70", "90067", "90098", "90121", "90131", "HYT")
            .or(code(1040, 1047, 1053, 1205, 1927))
            .or(e -> e instanceof SQLTimeoutException || e instanceof SQLRecoverableException));

    private final Predicate<SQLException> test;

    SqlError(Predicate<SQLException> test) {
        this.test = test;
    }

    /** Tells whether the exception is of this kind. */
    public boolean matches(SQLException e) {
        return test.test(e);
    }

    private static Predicate<SQLException> state(String... prefixes) {
        return e -> Stream.of(prefixes).anyMatch(String.valueOf(e.getSQLState())::startsWith);
    }

    private static Predicate<SQLException> code(int... codes) {
        return e -> IntStream.of(codes).anyMatch(code -> code == e.getErrorCode());
    }
}
