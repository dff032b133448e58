package io.lockonce.idempotent.internal.row;

import io.lockonce.idempotent.StateMachine;
import io.lockonce.idempotent.TransitionRequest;
import io.lockonce.idempotent.VersionRequest;
import io.lockonce.idempotent.internal.store.jdbc.JdbcAccess;
import io.lockonce.internal.Keys;
import io.lockonce.jdbc.Sql;
import io.lockonce.jdbc.SqlError;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;
import org.springframework.dao.DataIntegrityViolationException;

/**
 * The application's tables in one database, each looked up once. Whatever is wrong with a table's or a column's name
 * or type is an {@link IllegalArgumentException}.
 */
final class TableCatalog {
    private final DataSource dataSource;
    private final Map<String, Table> known = new ConcurrentHashMap<>();

    TableCatalog(DataSource dataSource) {
        this.dataSource = dataSource;
    }

    /** Checks a machine against its table, together with the columns of further conditions. */
    void check(StateMachine<?> machine, Collection<String> conditionColumns) {
        StateMachine.Storage<?> storage = machine.storage();
        Table table = table(storage.table());
        Transition.statesByValue(machine, table.column(storage.stateColumn()));
        table.column(storage.idColumn());
        conditionColumns.forEach(table::column);
        storage.conditions().forEach((name, value) -> {
            Column column = table.column(name);
            if (value != null) {
                column.convert(value);
            }
        });
    }

    /** Checks a request's table and columns, but not its values. */
    void check(VersionRequest.Settings asked) {
        Table table = table(asked.table());
        versionColumn(table, asked);
        table.column(asked.idColumn());
        asked.conditions().keySet().forEach(table::column);
    }

    /** Prepares a transition. */
    RowChange change(TransitionRequest<?> request) {
        return new Transition<>(table(request.settings().machine().storage().table()), request.settings());
    }

    /** Prepares a versioned change. */
    RowChange change(VersionRequest request) {
        VersionRequest.Settings asked = request.settings();
        Table table = table(asked.table());
        RowValue rowValue =
                new RowValue(table, versionColumn(table, asked), asked.idColumn(), asked.id(), asked.conditions());
        return asked.newer()
                ? new NewerVersion(rowValue, asked.version())
                : new ExpectedVersion(rowValue, asked.version());
    }

    /** Works on the connection of the thread's transaction. */
    <T> T inTransaction(Sql.Work<T> work) {
        return JdbcAccess.inTransaction(dataSource, connection -> {
            try {
                return work.on(connection);
            } catch (SQLException e) {
                if (SqlError.DATA_REJECTED.matches(e)) {
                    throw new DataIntegrityViolationException(
                            "The database rejected the change: " + Keys.quote(String.valueOf(e.getMessage())), e);
                }
                throw e;
            }
        });
    }

    private static Column versionColumn(Table table, VersionRequest.Settings asked) {
        Column column = table.column(asked.versionColumn());
        boolean time = column.type() == ColumnType.INSTANT || column.type() == ColumnType.LOCAL_TIME;
        if (column.type() != ColumnType.NUMBER && !(time && asked.newer())) {
            throw new IllegalArgumentException("The column " + column.name() + " of " + table.sql()
                    + " must be a number" + (asked.newer() ? " or a timestamp" : "") + " to hold a version.");
        }
        return column;
    }

    private Table table(String name) {
        Table table = known.get(name);
        if (table == null) {
            table = JdbcAccess.use(dataSource, connection -> Table.read(connection, name));
            known.put(name, table);
        }
        return table;
    }
}
