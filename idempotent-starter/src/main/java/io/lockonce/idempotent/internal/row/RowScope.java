package io.lockonce.idempotent.internal.row;

import io.lockonce.idempotent.internal.row.RowValue.Row;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rows that the application's tenant and soft-delete rules let one call see. */
final class RowScope {
    private final RowValue rowValue;
    private final Map<Table, List<EntityMapping>> mappings;

    /** Takes the mappings of the row's table, by the table that holds their columns. */
    RowScope(RowValue rowValue, Map<Table, List<EntityMapping>> mappings) {
        this.rowValue = rowValue;
        this.mappings = mappings;
    }

    /** Locks the current tenant's row, unless it is deleted. */
    @Nullable
    Row lock(Connection connection) throws SQLException {
        Row row = rowValue.lock(connection, live(ownMappings()));
        return row != null && otherTablesMeet(connection, row, RowScope::live) ? row : null;
    }

    /** Once {@link #lock} has found nothing, locks the current tenant's deleted row with the highest value. */
    @Nullable
    Row lockDeleted(Connection connection) throws SQLException {
        if (mappings.values().stream()
                .flatMap(List::stream)
                .allMatch(each -> each.notDeleted().isEmpty())) {
            return null;
        }
        Row row = rowValue.lockHighest(connection, tenant(ownMappings()));
        return row != null && otherTablesMeet(connection, row, RowScope::tenant) ? row : null;
    }

    /** Tells, without taking a lock, whether the current tenant may have the row, deleted or not. */
    boolean mayHaveRow(Connection connection) throws SQLException {
        return rowValue.exists(connection, tenant(ownMappings()));
    }

    /** Tells whether the row also meets the conditions that the work has switched on. */
    boolean containsAfterWork(Connection connection, Row row) throws SQLException {
        for (Map.Entry<Table, List<EntityMapping>> table : mappings.entrySet()) {
            List<SqlCondition> added = table.getValue().stream()
                    .flatMap(each -> each.addedByWork().get().stream())
                    .toList();
            if (!meets(connection, row, table.getKey(), added)) {
                return false;
            }
        }
        return true;
    }

    /** Returns the values that put a new row in scope, as far as the rules name them. */
    List<SqlCondition.Assignment> valuesOfNewRow() {
        return ownMappings().stream()
                .flatMap(each -> Stream.concat(each.tenant().stream(), each.notDeleted().stream()))
                .flatMap(condition -> condition.asAssignment().stream())
                .toList();
    }

    Stream<SavedCopy> savedCopies() {
        return mappings.values().stream().flatMap(List::stream).flatMap(each -> each.savedCopies().get().stream());
    }

    private List<EntityMapping> ownMappings() {
        return mappings.getOrDefault(rowValue.table, List.of());
    }

    private boolean otherTablesMeet(
            Connection connection, Row row, Function<List<EntityMapping>, List<SqlCondition>> conditions)
            throws SQLException {
        for (Map.Entry<Table, List<EntityMapping>> table : mappings.entrySet()) {
            if (!table.getKey().equals(rowValue.table)
                    && !meets(connection, row, table.getKey(), conditions.apply(table.getValue()))) {
                return false;
            }
        }
        return true;
    }

    private boolean meets(Connection connection, Row row, Table table, List<SqlCondition> conditions)
            throws SQLException {
        return conditions.isEmpty()
                || rowValue.otherColumn(row, table, table.key().get(0)).lock(connection, conditions) != null;
    }

    private static List<SqlCondition> tenant(List<EntityMapping> mappings) {
        return mappings.stream().flatMap(each -> each.tenant().stream()).toList();
    }

    /** Entities can share a table by their restrictions, so a row is there if one of those shows it. */
    private static List<SqlCondition> live(List<EntityMapping> mappings) {
        List<SqlCondition> conditions = new ArrayList<>(tenant(mappings));
        List<SqlCondition> alternatives = mappings.stream()
                .filter(each -> !each.notDeleted().isEmpty())
                .map(each -> SqlCondition.join("AND", each.notDeleted()))
                .toList();
        if (!alternatives.isEmpty()) {
            conditions.add(SqlCondition.join("OR", alternatives));
        }
        return conditions;
    }
}
