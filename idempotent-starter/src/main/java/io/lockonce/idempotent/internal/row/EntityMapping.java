package io.lockonce.idempotent.internal.row;

import io.lockonce.support.SetupException;
import java.sql.Connection;
import java.sql.Timestamp;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/**
 * What an ORM asks of the rows of one entity, for the current call.
 *
 * @param mainTable the table that the other components are about, if the entity spans several and it is not the one
 *     that was asked for
 * @param tenant what the rows of the current tenant meet
 * @param notDeleted what the rows that are not soft-deleted meet
 * @param addedByWork gives, after the work, the conditions that it has switched on
 * @param savedCopies gives, after the work, the entities that the ORM itself remembers having saved
 */
public record EntityMapping(
        @Nullable String mainTable,
        List<SqlCondition> tenant,
        List<SqlCondition> notDeleted,
        @Nullable Version version,
        Supplier<List<SqlCondition>> addedByWork,
        Supplier<List<SavedCopy>> savedCopies) {

    /**
     * The column of an optimistic lock.
     *
     * @param parameter gives the statement parameter for a time, in the time zone that the ORM keeps the column in
     */
    public record Version(String column, Function<Timestamp, Object> parameter) {
        /** Creates one that holds a number, or a time in the JVM's zone. */
        public Version(String column) {
            this(column, time -> time);
        }
    }

    /** Reads the mappings of one ORM. Each is a bean. */
    public interface Finder {
        /**
         * Returns the mappings of a table.
         *
         * @param connection the connection of the call's transaction, which is on {@code source}
         * @throws SetupException if the ORM has a rule for the table that Lockonce cannot follow
         */
        List<EntityMapping> find(Table table, DataSource source, Connection connection);

        /** Tells whether two data sources are the same, apart from Spring's wrappers. */
        static boolean isSame(@Nullable DataSource one, @Nullable DataSource other) {
            if (one instanceof DelegatingDataSource wrapper) {
                return isSame(wrapper.getTargetDataSource(), other);
            }
            return other instanceof DelegatingDataSource wrapper
                    ? isSame(one, wrapper.getTargetDataSource())
                    : one != null && one.equals(other);
        }
    }
}
