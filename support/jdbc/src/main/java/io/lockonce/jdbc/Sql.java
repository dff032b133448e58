package io.lockonce.jdbc;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.ArgumentPreparedStatementSetter;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.jdbc.core.RowMapperResultSetExtractor;

/**
 * Runs statements on a given connection. A {@code JdbcTemplate} would tie any connection that it uses to the caller's
 * transaction, and hide the error codes that tell a busy row from a failure.
 */
public final class Sql {

    private Sql() {}

    /** Runs a statement, and returns how many rows it found. */
    public static int update(Connection connection, String sql, @Nullable Object... values) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            new ArgumentPreparedStatementSetter(values).setValues(statement);
            statement.execute();
            return statement.getUpdateCount();
        }
    }

    /** Runs a query. */
    public static <T> List<T> query(Connection connection, String sql, RowMapper<T> mapper, @Nullable Object... values)
            throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            new ArgumentPreparedStatementSetter(values).setValues(statement);
            try (ResultSet rows = statement.executeQuery()) {
                return new RowMapperResultSetExtractor<>(mapper).extractData(rows);
            }
        }
    }

    /** Returns one parameter or more, in parentheses. */
    public static String placeholders(int count) {
        return "(" + "?, ".repeat(count - 1) + "?)";
    }

    /** Work on a connection. */
    @FunctionalInterface
    public interface Work<T> {
        /** Does the work, leaving the connection open. */
        T on(Connection connection) throws SQLException;
    }
}
