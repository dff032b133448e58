package io.lockonce.lock.jdbc;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.jdbc.SchemaMode;
import io.lockonce.test.server.DatabaseServer;
import java.net.URL;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

class MariaDbLockTest extends DatabaseContract {

    @AutoClose
    private static final DatabaseServer SERVER = DatabaseServer.mariaDb();

    private static final String URL = SERVER.newDatabase();

    @Test
    void aTransactionThatReadBeforeTheFenceWasCreatedCanBeRetried() {
        DataSource pool = closeLater(Pools.of(SERVER.newDatabase()));
        JdbcTemplate jdbc = new JdbcTemplate(pool);
        jdbc.execute("CREATE TABLE account (id INT)");
        Fence fence = Fence.using(pool, SchemaMode.ALWAYS);
        Runnable work = () -> new TransactionTemplate(new DataSourceTransactionManager(pool))
                .executeWithoutResult(transaction -> {
                    jdbc.queryForList("SELECT id FROM account");
                    fence.check(key, 1);
                });

        assertThatThrownBy(work::run).isInstanceOf(ConcurrencyFailureException.class);
        work.run();
    }

    @Override
    int port() {
        return SERVER.port();
    }

    @Override
    String url() {
        return URL;
    }

    @Override
    String setZone(String offset) {
        return "SET time_zone = '" + offset + "'";
    }

    @Override
    protected void restartServer() {
        SERVER.restart();
    }
}
