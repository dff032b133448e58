package io.lockonce.idempotent.internal.row;

import io.lockonce.idempotent.StateMachine;
import io.lockonce.idempotent.TransitionRequest;
import io.lockonce.idempotent.VersionRequest;
import io.lockonce.idempotent.internal.store.jdbc.JdbcAccess;
import io.lockonce.internal.Keys;
import io.lockonce.jdbc.Sql;
import io.lockonce.jdbc.SqlError;
import io.lockonce.support.SetupException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;
import org.springframework.dao.DataIntegrityViolationException;

/**
 * The application's tables in one database, each looked up once. Whatever is wrong with a table's or a column's name
 * or type is an {@link IllegalArgumentException}.
 */
final class TableCatalog {
    private final DataSource dataSource;
    private final List<EntityMapping.Finder> orms;
    private final Map<String, Table> known = new ConcurrentHashMap<>();

    /** The columns that an annotation's {@code newer} compares events with, each as its table's name and its own. */
    private final Set<List<String>> eventVersions = ConcurrentHashMap.newKeySet();

    TableCatalog(DataSource dataSource, List<EntityMapping.Finder> orms) {
        this.dataSource = dataSource;
        this.orms = orms;
    }

    /** Checks a machine against its table, together with the columns of further conditions. */
    void check(StateMachine<?> machine, Collection<String> conditionColumns) {
        StateMachine.Storage<?> storage = machine.storage();
        Table table = table(storage.table());
        Transition.statesByValue(machine, table.column(storage.stateColumn()));
        Transition.requireUniqueId(machine, table);
        machine.versionColumn().ifPresent(name -> table.versionColumn(name, true));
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
        Column version = table.versionColumn(asked.versionColumn(), asked.newer());
        table.column(asked.idColumn());
        asked.conditions().keySet().forEach(table::column);
        if (asked.newer()) {
            eventVersions.add(List.of(table.name(), version.name()));
        }
    }

    /** Refuses to raise a version that events set. The event with the next number would be skipped as a repeat. */
    void requireNoEventVersion(RowRules rules) {
        for (VersionColumn version : rules.versions()) {
            List<String> name = List.of(version.table().name(), version.column().name());
            if (eventVersions.contains(name)) {
                throw new SetupException(
                        "This change must raise the optimistic lock " + String.join(".", name)
                                + ", but @IdempotentVersion(newer) compares events with that column, and would then"
                                + " skip one.",
                        "Give newer a column of its own, with versionColumn.");
            }
        }
    }

    /** Prepares a transition. */
    RowChange change(TransitionRequest<?> request) {
        return new Transition<>(table(request.settings().machine().storage().table()), request.settings());
    }

    /** Prepares a versioned change. */
    RowChange change(VersionRequest request) {
        VersionRequest.Settings asked = request.settings();
        Table table = table(asked.table());
        RowValue rowValue = new RowValue(
                table,
                table.versionColumn(asked.versionColumn(), asked.newer()),
                asked.idColumn(),
                asked.id(),
                asked.conditions());
        return asked.newer()
                ? new NewerVersion(rowValue, asked.version())
                : new ExpectedVersion(rowValue, asked.version());
    }

    /** Collects the rules of the application's ORMs for a change's row, as they stand for the calling thread. */
    RowRules rules(RowChange change, Connection connection) {
        Table own = change.rowValue.table;
        Map<Table, List<EntityMapping>> mappings = new LinkedHashMap<>();
        List<VersionColumn> versions = new ArrayList<>();
        change.declaredVersion()
                .ifPresent(name -> versions.add(VersionColumn.of(own, new EntityMapping.Version(name))));
        for (EntityMapping.Finder orm : orms) {
            for (EntityMapping mapping : orm.find(own, dataSource, connection)) {
                Table main = mainTable(own, mapping);
                mappings.computeIfAbsent(main, any -> new ArrayList<>()).add(mapping);
                // A version that is no ordinary column, such as PostgreSQL's xmin, is raised by the database.
                if (mapping.version() != null
                        && main.hasColumn(mapping.version().column())) {
                    VersionColumn version = VersionColumn.of(main, mapping.version());
                    versions.removeIf(other -> other.isColumn(main, version.column()));
                    versions.add(version);
                }
            }
        }
        versions.removeIf(version -> version.isColumn(own, change.rowValue.column));
        return new RowRules(new RowScope(change.rowValue, mappings), versions);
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

    private Table mainTable(Table own, EntityMapping mapping) {
        String name = mapping.mainTable();
        return name == null ? own : table(name);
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
