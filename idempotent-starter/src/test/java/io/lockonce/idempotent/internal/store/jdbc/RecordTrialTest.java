package io.lockonce.idempotent.internal.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.jdbc.MigrationTool;
import io.lockonce.jdbc.SchemaMode;
import io.lockonce.jdbc.TableName;
import io.lockonce.jdbc.TableSetup;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

class RecordTrialTest {

    private static final TableSetup TABLE =
            new TableSetup(TableName.of(null, "records", "table"), SchemaMode.ALWAYS, MigrationTool.NONE);

    private final AtomicInteger statements = new AtomicInteger();
    private volatile int lostAt;

    @Test
    void aConnectionThatIsLostAtAnyStatementIsAnOutageAndNoMistakeInTheSetUp() {
        try (HikariDataSource pool = new HikariDataSource()) {
            pool.setDataSource(new BreakingDatabase());
            open(pool); // Creates the table.
            open(pool);
            int all = statements.get();
            assertThat(all).isGreaterThan(5);

            for (lostAt = 1; lostAt <= all; lostAt++) {
                assertThatThrownBy(() -> open(pool), "statement %d", lostAt)
                        .isInstanceOf(IdempotencyStoreException.class);
            }
        }
    }

    private void open(HikariDataSource pool) {
        statements.set(0);
        new JdbcRecordStore(pool, TABLE, Duration.ofHours(1)).close();
    }

    private final class BreakingDatabase extends DriverManagerDataSource {

        BreakingDatabase() {
            super("jdbc:h2:mem:trial;DB_CLOSE_DELAY=-1");
        }

        @Override
        protected Connection getConnectionFromDriver(Properties properties) throws SQLException {
            ProxyFactory proxy = new ProxyFactory(super.getConnectionFromDriver(properties));
            proxy.addAdvice((MethodInterceptor) call -> {
                if (call.getMethod().getName().equals("prepareStatement") && statements.incrementAndGet() == lostAt) {
                    throw new SQLException("Connection reset", "08006");
                }
                return call.proceed();
            });
            return (Connection) proxy.getProxy();
        }
    }
}
