package io.lockonce.bench;

import com.zaxxer.hikari.HikariDataSource;
import io.lockonce.jdbc.SchemaMode;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.jdbc.JdbcLockBackend;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import javax.sql.DataSource;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import net.javacrumbs.shedlock.provider.jdbctemplate.JdbcTemplateLockProvider;
import org.springframework.core.io.ClassPathResource;
import org.springframework.integration.jdbc.lock.DefaultLockRepository;
import org.springframework.integration.jdbc.lock.JdbcLockRegistry;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.jdbc.support.JdbcTransactionManager;

/** The locks on PostgreSQL, each as its own documentation would have it used, and each on a default Hikari pool. */
final class JdbcLockClients {

    /** ShedLock has no default lease, so it gets Lockonce's. */
    private static final Duration LEASE = Duration.ofSeconds(30);

    private JdbcLockClients() {}

    static HikariDataSource pool(String url) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        return pool;
    }

    static LockEngine engine(DataSource pool) {
        return LockClients.engine(JdbcLockBackend.using(pool, SchemaMode.ALWAYS, "lockonce"));
    }

    static Client shedLock(DataSource pool) {
        JdbcTemplate database = new JdbcTemplate(pool);
        database.execute("CREATE TABLE IF NOT EXISTS shedlock (name VARCHAR(64) PRIMARY KEY,"
                + " lock_until TIMESTAMP NOT NULL, locked_at TIMESTAMP NOT NULL, locked_by VARCHAR(255) NOT NULL)");
        LockProvider locks = new JdbcTemplateLockProvider(JdbcTemplateLockProvider.Configuration.builder()
                .withJdbcTemplate(database)
                .usingDbTime()
                .build());
        return (key, work) -> {
            SimpleLock lock = await(locks, key);
            try {
                work.run(key);
            } finally {
                lock.unlock();
            }
        };
    }

    private static SimpleLock await(LockProvider locks, String key) throws InterruptedException {
        while (true) {
            Optional<SimpleLock> lock = locks.lock(new LockConfiguration(Instant.now(), key, LEASE, Duration.ZERO));
            if (lock.isPresent()) {
                return lock.get();
            }
            Thread.sleep(LockClients.RETRY_MILLIS);
        }
    }

    static Client integration(DataSource pool) {
        // Its script cannot run twice, and an earlier client may have run it.
        if (new JdbcTemplate(pool).queryForObject("SELECT to_regclass('int_lock')::text", String.class) == null) {
            new ResourceDatabasePopulator(
                            new ClassPathResource("org/springframework/integration/jdbc/schema-postgresql.sql"))
                    .execute(pool);
        }
        DefaultLockRepository repository = new DefaultLockRepository(pool);
        repository.setTransactionManager(new JdbcTransactionManager(pool));
        repository.afterPropertiesSet();
        repository.afterSingletonsInstantiated();
        repository.start();
        return LockClients.jdkLocks(new JdbcLockRegistry(repository)::obtain);
    }
}
