package io.lockonce.lock.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.test.server.DatabaseServer;
import java.net.URL;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class PostgresLockTest extends DatabaseContract {

    @AutoClose
    private static final DatabaseServer SERVER = DatabaseServer.postgres();

    private static final String URL = SERVER.newDatabase();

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
        return "SET TIME ZONE '" + offset + "'";
    }

    @Override
    protected void restartServer() {
        SERVER.restart();
    }

    @Override
    int statementsForAFreeKey() {
        return 2;
    }

    @Test
    void locksWorkBehindAProxyThatRefusesTheShortForm() {
        LockBackend backend = backendOn(new InterceptingDataSource(url()).refusing("WITH"));

        assertThat(answer(backend.acquire(claim(LONG_LEASE), false))).isInstanceOf(AcquireOutcome.Granted.class);
    }

    @Test
    void locksWorkWhereTheTablesSizeIsHidden() {
        InterceptingDataSource statements =
                new InterceptingDataSource(url()).refusing("SELECT (SELECT pg_relation_size");
        LockBackend backend = backendOn(statements);

        assertThat(answer(backend.acquire(claim(LONG_LEASE), false))).isInstanceOf(AcquireOutcome.Granted.class);
        assertThat(answer(backend.acquire(claim(LONG_LEASE), false))).isInstanceOf(AcquireOutcome.Taken.class);
        assertThat(statements.sent).noneMatch(sql -> sql.contains("pg_relation_size"));
    }

    @Test
    void aSerializableDatabaseGetsNoStatementThatBothReadsAndWrites() {
        InterceptingDataSource statements =
                new InterceptingDataSource(url() + "&options=-c%20default_transaction_isolation=serializable");

        assertThat(answer(backendOn(statements).acquire(claim(LONG_LEASE), false)))
                .isInstanceOf(AcquireOutcome.Granted.class);
        assertThat(statements.sent).noneMatch(sql -> sql.contains("RETURNING"));
    }
}
