package io.lockonce.integrations;

import java.util.UUID;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;

/** A table of what the work has written, which shows whether it was committed. */
final class Effects {

    private final JdbcTemplate jdbc;

    Effects(DataSource database) {
        jdbc = new JdbcTemplate(database);
        jdbc.execute("CREATE TABLE IF NOT EXISTS effect (name VARCHAR(100))");
    }

    /** Writes a row, and returns a result that no other run has. */
    String add(String name) {
        jdbc.update("INSERT INTO effect VALUES (?)", name);
        return UUID.randomUUID().toString();
    }

    int count(String name) {
        return jdbc.queryForObject("SELECT COUNT(*) FROM effect WHERE name = ?", Integer.class, name);
    }

    /** Counts what has been committed, whatever transaction the caller is in. */
    int committed(String name) {
        return Background.onAnotherThread(() -> count(name));
    }
}
