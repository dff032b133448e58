package io.lockonce.compatibility;

import io.lockonce.compatibility.Fixture.Entry;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.springframework.core.io.FileSystemResource;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** A database with the release's tables, which an upgrade finds as they are. */
final class JdbcStore implements Store {

    private static final List<String> TABLES =
            List.of("lockonce_idempotency", "lockonce_lock", "lockonce_lock_fence", "lockonce_fence");

    private final SingleConnectionDataSource connection;
    private final JdbcClient jdbc;

    JdbcStore(String url, String dialect) {
        connection = new SingleConnectionDataSource(url, true);
        jdbc = JdbcClient.create(connection);
        new ResourceDatabasePopulator(new FileSystemResource(Fixture.DIRECTORY.resolve("schema-" + dialect + ".sql")))
                .execute(connection);
    }

    @Override
    public List<Entry> entries() {
        List<Entry> entries = new ArrayList<>();
        for (String table : TABLES) {
            for (Map<String, Object> row : jdbc.sql("SELECT * FROM " + table + " ORDER BY 1, 2")
                    .query()
                    .listOfRows()) {
                Map<String, String> fields = new LinkedHashMap<>();
                row.forEach((column, value) -> {
                    if (value != null) {
                        fields.put(
                                column,
                                value instanceof byte[] bytes
                                        ? new String(bytes, StandardCharsets.UTF_8)
                                        : value.toString());
                    }
                });
                entries.add(new Entry(table, null, null, fields));
            }
        }
        return entries;
    }

    @Override
    public void put(Entry entry, long shiftMillis) {
        remove(entry);
        Map<String, Object> row = new LinkedHashMap<>();
        entry.fields().forEach((column, text) -> row.put(column, value(entry.name(), column, text, shiftMillis)));
        jdbc.sql("INSERT INTO %s (%s) VALUES (:%s)"
                        .formatted(entry.name(), String.join(", ", row.keySet()), String.join(", :", row.keySet())))
                .params(row)
                .update();
    }

    @Override
    public void remove(Entry entry) {
        Map<String, Object> key = new LinkedHashMap<>();
        entry.fields().forEach((column, text) -> {
            if (List.of("id", "seat", "stripe").contains(column)) {
                key.put(column, value(entry.name(), column, text, 0));
            }
        });
        jdbc.sql(key.keySet().stream()
                        .map(column -> column + " = :" + column)
                        .collect(Collectors.joining(" AND ", "DELETE FROM " + entry.name() + " WHERE ", "")))
                .params(key)
                .update();
    }

    private static Object value(String table, String column, String text, long shiftMillis) {
        return switch (column) {
            case "result", "lock_name" -> text.getBytes(StandardCharsets.UTF_8);
            case "format_version", "stripe" -> Integer.parseInt(text);
            case "lease_end", "arrived_at", "expires_at" -> Long.parseLong(text) + shiftMillis;
            case "token" ->
                Long.parseLong(text)
                        + (table.equals("lockonce_lock_fence") ? (shiftMillis + TOKEN_LEAD_MILLIS) * 1_000 : 0);
            default -> text;
        };
    }

    @Override
    public void close() {
        connection.destroy();
    }
}
