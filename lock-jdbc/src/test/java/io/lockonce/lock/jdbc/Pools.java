package io.lockonce.lock.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

final class Pools {

    private Pools() {}

    static HikariDataSource of(String url) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setMaximumPoolSize(4);
        pool.setMinimumIdle(0);
        return pool;
    }

    static JdbcTemplate operator(String url) {
        return new JdbcTemplate(new DriverManagerDataSource(url));
    }

    static List<String> lockNames(String url) {
        return operator(url)
                .query(
                        "SELECT lock_name FROM lockonce_lock",
                        (row, i) -> new String(row.getBytes(1), StandardCharsets.UTF_8));
    }
}
