package io.lockonce.idempotent.internal.row;

import io.lockonce.idempotent.internal.row.RowValue.Row;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What an entity with a version held when an ORM saved it. The application may still have it, and save it again. */
public final class SavedCopy {
    private final Map<String, @Nullable Object> properties = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    /** Adds a property, under its column's name in the mapping. */
    public void put(String column, @Nullable Object value) {
        properties.put(Table.unquoted(column), value);
    }

    @Nullable
    Object get(Column column) {
        return properties.get(column.name());
    }

    boolean isOf(Row row) {
        return row.key().entrySet().stream()
                .allMatch(part -> part.getKey().matches(get(part.getKey()), part.getValue()));
    }
}
