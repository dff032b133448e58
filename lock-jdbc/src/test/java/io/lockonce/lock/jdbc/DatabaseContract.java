package io.lockonce.lock.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.lockonce.jdbc.SchemaMode;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.test.ContractFixture;
import java.time.Duration;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.transaction.support.TransactionTemplate;

abstract class DatabaseContract extends FenceContract {

    abstract int port();

    /** Returns SQL that puts a session in this zone, written as +05:00. */
    abstract String setZone(String offset);

    @Override
    protected LockBackend newBackend(IntUnaryOperator ports, Duration lease) {
        return backend(closeLater(Pools.of(url().replace(":" + port() + "/", ":" + ports.applyAsInt(port()) + "/"))));
    }

    @Override
    protected List<String> entriesInStore() {
        return Pools.lockNames(url());
    }

    @Override
    protected int distinctKeys() {
        return 10_000;
    }

    @Override
    protected int awaitedKeys() {
        return 1_000;
    }

    @Test
    void sessionsInDifferentTimeZonesAgreeOnALease() {
        List<LockEngine> jvms = Stream.of("-11:00", "+13:00")
                .map(zone -> {
                    HikariDataSource pool = closeLater(Pools.of(url()));
                    pool.setConnectionInitSql(setZone(zone));
                    return engine(pool);
                })
                .toList();

        for (int i = 0; i < 2; i++) {
            try (LockHandle lock = jvms.get(i).acquire(LockRequest.of(key))) {
                assertThat(isFreeFor(jvms.get(1 - i))).isFalse();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void locksAreGrantedAndRenewedWhileThePoolIsExhausted(boolean wrapped) throws Exception {
        HikariDataSource pool = closeLater(Pools.of(url()));
        LockEngine jvm = engine(wrapped ? new LazyConnectionDataSourceProxy(pool) : pool);
        do {
            closeLater(pool.getConnection());
        } while (pool.getHikariPoolMXBean().getActiveConnections() < pool.getMaximumPoolSize());

        try (LockHandle lock = jvm.acquire(LockRequest.of(key).leaseTime(shortLease()))) {
            eventually().during(shortLease().plusMillis(200)).until(lock::isHeld);
        }
        assertThat(state().holders()).isEmpty();
    }

    @Test
    void aLockIsNoPartOfTheCallersTransaction() {
        HikariDataSource pool = closeLater(Pools.of(url()));
        LockEngine jvm = engine(pool);

        try (LockHandle lock = new TransactionTemplate(new DataSourceTransactionManager(pool)).execute(transaction -> {
            transaction.setRollbackOnly();
            return jvm.acquire(LockRequest.of(key));
        })) {
            assertThat(isFreeFor(jvm())).isFalse();
        }
    }

    @Test
    void tokensRiseWhenTheDatabasesClockIsBehindTheLastOne() {
        long anHourAhead = jvm().execute(key, LockHandle::fencingToken) / 1024 + 3_600_000_000L;
        Pools.operator(url()).update("UPDATE lockonce_lock_fence SET token = ?", anHourAhead);

        assertThat(jvm().execute(key, LockHandle::fencingToken)).isEqualTo((anHourAhead + 1) * 1024);
        assertThat(jvm().execute(key, LockHandle::fencingToken)).isEqualTo((anHourAhead + 2) * 1024);
    }

    @Test
    void whatDeadJvmsLeftIsPurgedAndLiveLocksAreKept() {
        LockBackend dead = bareBackend(LONG_LEASE);
        IntStream.range(0, 450)
                .mapToObj(i -> dead.acquire(new Claim(key + i, "dead-" + i, LONG_LEASE), true))
                .toList()
                .forEach(ContractFixture::answer);
        Pools.operator(url()).update("UPDATE lockonce_lock SET expires_at = 1 WHERE owner_id LIKE 'dead-%'");
        answer(dead.acquire(claim(LONG_LEASE), true));

        jvm();

        eventually()
                .untilAsserted(() -> assertThat(entriesInStore())
                        .filteredOn(name -> name.contains(key))
                        .containsExactly("lockonce " + key));
    }

    @Test
    void anotherPrefixHasOtherLocks() {
        LockEngine other = closeLater(
                LockEngine.builder(JdbcLockBackend.using(closeLater(Pools.of(url())), SchemaMode.ALWAYS, "other"))
                        .build());
        answer(other.connect());
        try (LockHandle lock = jvm().acquire(LockRequest.of(key))) {
            assertThat(isFreeFor(other)).isTrue();
        }
    }

    private LockEngine engine(DataSource source) {
        LockEngine engine = closeLater(LockEngine.builder(backend(source)).build());
        answer(engine.connect());
        return engine;
    }

    private static LockBackend backend(DataSource source) {
        return JdbcLockBackend.using(source, SchemaMode.ALWAYS, "lockonce");
    }
}
