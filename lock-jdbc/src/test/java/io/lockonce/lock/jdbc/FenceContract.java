package io.lockonce.lock.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import io.lockonce.jdbc.SchemaMode;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

/** What a {@link Fence} does on each database. */
abstract class FenceContract extends LockRowContract {

    @Test
    void aHolderPausedPastItsLeaseCannotCommitEvenIfItSwallowsTheRefusal() {
        Application app = application();
        LockEngine pausing = jvm();
        try (LockHandle paused = pausing.acquire(LockRequest.of(List.of(key, key + "-last")))) {
            Pools.operator(url()).update("UPDATE lockonce_lock SET expires_at = 1");
            jvm().execute(key + "-last", lock -> {
                app.commit(() -> {
                    app.fence.check(lock);
                    app.write("successor");
                });
                return true;
            });

            assertThatThrownBy(() -> app.commit(() -> {
                        app.write("paused");
                        assertThatThrownBy(() -> app.fence.check(paused)).isInstanceOf(LockLostException.class);
                    }))
                    .isInstanceOf(LockLostException.class)
                    .hasMessageContaining(key + "-last");
        }
        assertThat(app.written()).containsExactly("successor");
    }

    @Test
    void anEqualTokenPassesAndOneThatWasRolledBackDoesNotCount() {
        Application app = application();
        app.check(key, 5);
        app.transactions.executeWithoutResult(transaction -> {
            app.fence.check(key, 9);
            transaction.setRollbackOnly();
        });

        app.check(key, 5);
        assertThatThrownBy(() -> app.check(key, 4)).isInstanceOf(LockLostException.class);
    }

    @Test
    void keysThatDifferHaveRowsOfTheirOwn() {
        Application app = application();
        List<String> keys = List.of(key + "a", key + "A", key + "a ", key + "á", key + "\0'", key + "😀".repeat(246));

        for (int i = 0; i < keys.size(); i++) {
            app.check(keys.get(i), 100 - i);
        }

        assertThatThrownBy(() -> app.check(keys.get(5), 94)).isInstanceOf(LockLostException.class);
    }

    @ParameterizedTest
    @CsvSource({"false, 4", "false, 6", "true, 4", "true, 6"})
    void aCheckWaitsForTheTransactionThatCheckedBefore(boolean rowExists, long token) throws Exception {
        Application app = application();
        app.check(rowExists ? key : key + "-other", 5);
        CompletableFuture<Future<Boolean>> second = new CompletableFuture<>();

        app.commit(() -> {
            app.fence.check(key, 5);
            second.complete(inBackground(() -> {
                try {
                    app.check(key, token);
                    return true;
                } catch (LockLostException refused) {
                    return false;
                }
            }));
            assertThatThrownBy(() -> second.join().get(150, TimeUnit.MILLISECONDS))
                    .isInstanceOf(TimeoutException.class);
        });

        assertThat(second.join().get()).isEqualTo(token > 5);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSnapshotFromBeforeTheSuccessorsCommitDoesNotHideIt(boolean rowExists) {
        Application app = application();
        app.check(rowExists ? key : key + "-other", 5);
        app.transactions.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);

        assertThatThrownBy(() -> app.commit(() -> {
                    app.jdbc.queryForList("SELECT token FROM lockonce_fence");
                    app.write("paused");
                    answer(CompletableFuture.runAsync(() -> app.check(key, 6)));
                    assertThatThrownBy(() -> app.fence.check(key, 5));
                }))
                .isInstanceOfAny(LockLostException.class, ConcurrencyFailureException.class);
        assertThat(app.written()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theTableIsCreatedOutsideTheTransactionWithAPoolOfOne(boolean wrapped) {
        DataSource source = wrapped ? new LazyConnectionDataSourceProxy(poolOfOne()) : poolOfOne();
        Application app = new Application(source, Fence.using(source, SchemaMode.ALWAYS));
        Pools.operator(url()).execute("DROP TABLE IF EXISTS lockonce_fence");

        app.transactions.executeWithoutResult(transaction -> {
            app.write("rolled back");
            app.fence.check(key, 9);
            transaction.setRollbackOnly();
        });

        assertThat(app.written()).isEmpty();
        app.check(key, 5);
    }

    @Test
    void aPoolOfOneThatHasNoTwinFailsTheFirstCheckAndServesTheNext() {
        DataSource source = new DelegatingDataSource(poolOfOne());
        Application app =
                new Application(source, new Fence(source, JdbcTables.of(SchemaMode.ALWAYS), Duration.ofMillis(50)));
        Pools.operator(url()).execute("DROP TABLE IF EXISTS lockonce_fence");

        assertThatThrownBy(() -> app.check(key, 5))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("second connection");
        eventually().ignoreException(IllegalStateException.class).untilAsserted(() -> app.check(key, 5));
    }

    @Test
    void aMissingTableIsNamedWithItsDdl() {
        DataSource source = poolOfOne();
        Application app = new Application(source, Fence.using(source, SchemaMode.NEVER));
        Pools.operator(url()).execute("DROP TABLE IF EXISTS lockonce_fence");

        assertThatThrownBy(() -> app.check(key, 5))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContainingAll("jdbc/fence-schema-", "lockonce.lock.jdbc.initialize-schema");
    }

    private HikariDataSource poolOfOne() {
        HikariDataSource pool = closeLater(Pools.of(url()));
        pool.setMaximumPoolSize(1);
        return pool;
    }

    private Application application() {
        DataSource pool = closeLater(Pools.of(url()));
        return new Application(pool, Fence.using(pool, SchemaMode.ALWAYS));
    }

    private final class Application {

        final Fence fence;
        final JdbcTemplate jdbc;
        final TransactionTemplate transactions;

        Application(DataSource source, Fence fence) {
            this.fence = fence;
            jdbc = new JdbcTemplate(source);
            transactions = new TransactionTemplate(new DataSourceTransactionManager(source));
            jdbc.execute("CREATE TABLE IF NOT EXISTS ledger (test VARCHAR(64), entry VARCHAR(64))");
        }

        void commit(Runnable work) {
            transactions.executeWithoutResult(transaction -> work.run());
        }

        void check(String checked, long token) {
            commit(() -> fence.check(checked, token));
        }

        void write(String entry) {
            jdbc.update("INSERT INTO ledger VALUES (?, ?)", key, entry);
        }

        List<String> written() {
            return jdbc.query("SELECT entry FROM ledger WHERE test = ?", (row, i) -> row.getString(1), key);
        }
    }
}
