package io.lockonce.bench;

import com.zaxxer.hikari.HikariDataSource;
import io.lockonce.lock.engine.LockEngine;
import java.util.function.Supplier;
import org.springframework.jdbc.core.JdbcTemplate;

/** Makes clients that open their own connections beside one pool. A pool for each would exceed the server's limit. */
record JdbcEngines(HikariDataSource pool) implements Supplier<LockEngine> {

    @Override
    public LockEngine get() {
        return JdbcLockClients.engine(pool);
    }

    /** Leaves the statistics of a quiet hour, when the table is empty and a full scan looks cheapest to the planner. */
    JdbcEngines vacuumed() {
        new JdbcTemplate(pool).execute("VACUUM ANALYZE");
        return this;
    }
}
