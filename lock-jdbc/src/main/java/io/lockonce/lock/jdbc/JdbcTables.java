package io.lockonce.lock.jdbc;

import io.lockonce.jdbc.MigrationTool;
import io.lockonce.jdbc.SchemaMode;
import io.lockonce.jdbc.TableName;
import io.lockonce.jdbc.TableSetup;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where the tables of {@link JdbcLockBackend} and {@link Fence} are, and who creates them. It is immutable.
 *
 * <p>A name has ASCII letters, digits, {@code _} and {@code -}, and may be a reserved word. Its letter case changes as
 * that of a plain name in SQL would, unless it is in double quotes. A method that is given any other name throws an
 * {@link IllegalArgumentException}.
 */
public final class JdbcTables {

    private static final String PROPERTIES = "lockonce.lock.jdbc.";

    private final SchemaMode mode;
    private final MigrationTool tool;
    private final @Nullable String schema;
    private final String lockTable;
    private final String fenceTable;
    private final TableName locks;
    private final TableName fence;

    private JdbcTables(
            SchemaMode mode, MigrationTool tool, @Nullable String schema, String lockTable, String fenceTable) {
        this.mode = Objects.requireNonNull(mode, "The schema mode is null.");
        this.tool = Objects.requireNonNull(tool, "The migration tool is null.");
        this.schema = schema;
        this.lockTable = Objects.requireNonNull(lockTable, "The lock table is null.");
        this.fenceTable = Objects.requireNonNull(fenceTable, "The fence table is null.");
        locks = TableName.of(schema, lockTable, PROPERTIES + "table");
        fence = TableName.of(schema, fenceTable, PROPERTIES + "fence-table");
    }

    /**
     * Returns {@code lockonce_lock} and {@code lockonce_fence}, in the connection's own schema.
     *
     * @param mode when to create a table that is missing
     */
    public static JdbcTables of(SchemaMode mode) {
        return new JdbcTables(mode, MigrationTool.NONE, null, LockTable.DEFAULT_NAME, FenceTable.DEFAULT_NAME);
    }

    /** Returns the tables in this schema, which on MySQL is a database. Null means the connection's own. */
    public JdbcTables schema(@Nullable String name) {
        return new JdbcTables(mode, tool, name, lockTable, fenceTable);
    }

    /**
     * Returns the tables with another name for that of the locks. The last token is kept in a second table, whose name
     * is this one with {@code _fence} added. Instances exclude each other only if they use the same table.
     */
    public JdbcTables lockTable(String name) {
        return new JdbcTables(mode, tool, schema, name, fenceTable);
    }

    /** Returns the tables with another name for that of a {@link Fence}. */
    public JdbcTables fenceTable(String name) {
        return new JdbcTables(mode, tool, schema, lockTable, name);
    }

    /** Returns the tables of an application that has this tool, for which the error for a missing table is worded. */
    public JdbcTables migratedBy(MigrationTool migrationTool) {
        return new JdbcTables(mode, migrationTool, schema, lockTable, fenceTable);
    }

    TableSetup ofLocks() {
        return setup(locks);
    }

    TableSetup ofFence() {
        return setup(fence);
    }

    private TableSetup setup(TableName name) {
        if (fence.clashesWith(locks, "") || fence.clashesWith(locks, LockTable.TOKENS_SUFFIX)) {
            throw new IllegalArgumentException("The table " + fence + " would be both the fence's and one of the two"
                    + " for locks. Set " + PROPERTIES + "fence-table to a name of its own.");
        }
        return new TableSetup(name, mode, tool);
    }
}
