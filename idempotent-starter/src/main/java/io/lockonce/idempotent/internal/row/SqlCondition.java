package io.lockonce.idempotent.internal.row;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A condition on a row, as an ORM writes it. Its columns are unqualified, or qualified with {@link #ALIAS}.
 *
 * @param parameters one for each {@code ?}
 */
public record SqlCondition(String sql, List<Object> parameters) {
    /** What Lockonce's queries call the table. */
    public static final String ALIAS = "lockonce_row";

    private static final Pattern EQUALITY = Pattern.compile(
            "[\\s(]*(?:" + ALIAS + "\\.)?([\"`]?[\\p{L}\\p{N}_$]+[\"`]?)\\s*=\\s*(\\?|'(?:[^']|'')*'|-?\\w+)[\\s)]*");

    /** A column, and the SQL for its value. */
    record Assignment(String column, String sql, List<Object> parameters) {}

    /** Creates a condition with no parameter. */
    public SqlCondition(String sql) {
        this(sql, List.of());
    }

    /** Joins one or more conditions with {@code AND} or {@code OR}. */
    static SqlCondition join(String operator, List<SqlCondition> conditions) {
        return new SqlCondition(
                conditions.stream().map(each -> "(" + each.sql + ")").collect(Collectors.joining(" " + operator + " ")),
                conditions.stream().flatMap(each -> each.parameters.stream()).toList());
    }

    /** Returns what makes a new row meet the condition, if that only compares one column with one value. */
    Optional<Assignment> asAssignment() {
        Matcher equality = EQUALITY.matcher(sql);
        return equality.matches()
                ? Optional.of(new Assignment(equality.group(1), equality.group(2), parameters))
                : Optional.empty();
    }
}
