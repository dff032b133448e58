package io.lockonce.jdbc;

import java.util.Collection;
import java.util.HexFormat;
import java.util.List;

/**
 * The condition that a column, which is the start of a primary key, has one of several digests.
 *
 * <p>PostgreSQL keeps the plan of a statement that it sees often. One that was made while the table was empty reads all
 * rows, and compares each with every parameter. So a long list is written into the SQL there, and is planned each time.
 * It is hidden in a subquery, or a planner with no statistics would expect it to match most of the table.
 *
 * @param sql what follows the column's name
 * @param parameters those that the SQL has
 */
public record DigestList(String sql, List<String> parameters) {

    private static final int MOST_PARAMETERS = 8;

    /** Takes one digest or more. */
    public static DigestList of(Database database, Collection<String> digests) {
        if (database == Database.POSTGRESQL
                && digests.size() > MOST_PARAMETERS
                && digests.stream().allMatch(digest -> digest.chars().allMatch(HexFormat::isHexDigit))) {
            return new DigestList(
                    " = ANY (ARRAY(SELECT unnest('{" + String.join(",", digests) + "}'::text[])))", List.of());
        }
        return new DigestList(" IN " + Sql.placeholders(digests.size()), List.copyOf(digests));
    }
}
