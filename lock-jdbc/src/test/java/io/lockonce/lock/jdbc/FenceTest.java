package io.lockonce.lock.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import io.lockonce.jdbc.SchemaMode;
import io.lockonce.lock.LockLostException;
import jakarta.persistence.EntityManagerFactory;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Which transactions a fence accepts. That is Spring's business, so one database is enough. */
class FenceTest {

    private final String url = "jdbc:h2:mem:" + UUID.randomUUID();

    @AutoClose
    private final HikariDataSource pool = Pools.of(url);

    @AutoClose
    private final HikariDataSource elsewhere = Pools.of(url + "-elsewhere");

    private final Fence fence = Fence.using(pool, SchemaMode.EMBEDDED);

    @Test
    void needsATransaction() {
        assertThatThrownBy(() -> fence.check("k", 1))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("no transaction on the fence's DataSource");
    }

    @Test
    void aTransactionElsewhereIsNotEnoughEvenIfItHasUsedAConnectionThatDoesNotAutoCommit() {
        pool.setAutoCommit(false);

        assertThatThrownBy(() -> commit(elsewhere, () -> {
                    new JdbcTemplate(pool).execute("SELECT 1");
                    fence.check("k", 1);
                }))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("no transaction on the fence's DataSource");
    }

    @Test
    void aRefusalInsideAnotherManagersTransactionFailsOursToo() {
        commit(pool, () -> fence.check("k", 2));

        assertThatThrownBy(() -> commit(
                        pool,
                        () -> assertThatThrownBy(() -> commit(elsewhere, () -> fence.check("k", 1)))
                                .isInstanceOf(LockLostException.class)))
                .isInstanceOf(UnexpectedRollbackException.class);
    }

    @Test
    void joinsAJpaTransaction() {
        LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
        factory.setDataSource(pool);
        factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
        factory.setPackagesToScan("io.lockonce.none");
        factory.afterPropertiesSet();
        try (EntityManagerFactory entities = Objects.requireNonNull(factory.getObject())) {
            TransactionTemplate jpa = new TransactionTemplate(new JpaTransactionManager(entities));
            jpa.executeWithoutResult(transaction -> fence.check("k", 2));

            assertThatThrownBy(() -> jpa.executeWithoutResult(transaction -> {
                        fence.check("rolled back", 1);
                        assertThatThrownBy(() -> fence.check("k", 1));
                    }))
                    .isInstanceOf(LockLostException.class);
            assertThat(new JdbcTemplate(pool).queryForList("SELECT token FROM lockonce_fence", Long.class))
                    .containsExactly(2L);
        }
    }

    @Test
    void looksBehindATransactionAwareProxy() {
        DataSource proxy = new TransactionAwareDataSourceProxy(pool);
        commit(proxy, () -> Fence.using(proxy, SchemaMode.EMBEDDED).check("k", 2));

        assertThatThrownBy(() -> commit(pool, () -> fence.check("k", 1))).isInstanceOf(LockLostException.class);
    }

    @Test
    void runsNoDdlOnADataSourcesOnlyConnection() {
        try (SingleConnectionDataSource single = new SingleConnectionDataSource(url, true)) {
            assertThatThrownBy(() -> commit(
                            single, () -> Fence.using(single, SchemaMode.ALWAYS).check("k", 1)))
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining("fence-schema-h2.sql");
        }
    }

    @Test
    void refusesWhatNoLockCanHaveAndThenTheCommit() {
        assertThatThrownBy(() -> commit(pool, () -> assertThatThrownBy(() -> fence.check("k", 0))))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("positive");
        assertThatThrownBy(() -> commit(pool, () -> fence.check(" ", 1)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("blank");
    }

    @Test
    void aSwallowedRefusalForWantOfATransactionFailsTheOneThatThereIs() {
        assertThatThrownBy(() -> commit(elsewhere, () -> assertThatThrownBy(() -> fence.check("k", 1))))
                .hasMessageContaining("no transaction on the fence's DataSource");
    }

    @Test
    void aRefusalThatIsSwallowedJustBeforeTheCommitFailsIt() {
        commit(pool, () -> fence.check("k", 2));

        assertThatThrownBy(() -> commit(
                pool,
                () -> TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void beforeCommit(boolean readOnly) {
                        swallowRefusalAndWrite();
                    }
                })));

        assertThat(tokens()).containsExactly(2L);
    }

    @Test
    void whatFollowsASwallowedRefusalAfterTheCommitIsNotCommitted() {
        commit(pool, () -> fence.check("k", 2));

        commit(
                pool,
                () -> TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void afterCommit() {
                        swallowRefusalAndWrite();
                    }
                }));

        assertThat(tokens()).containsExactly(2L);
    }

    @Test
    void aCheckThatASavepointHasUndoneIsRepeatedAtTheCommit() {
        commit(pool, () -> fence.check("k", 1));
        TransactionTemplate transactions = new TransactionTemplate(new DataSourceTransactionManager(pool));

        assertThatThrownBy(() -> transactions.executeWithoutResult(transaction -> {
                    Object savepoint = transaction.createSavepoint();
                    fence.check("k", 2);
                    transaction.rollbackToSavepoint(savepoint);
                    CompletableFuture.runAsync(() -> commit(pool, () -> fence.check("k", 3)))
                            .join();
                }))
                .isInstanceOf(LockLostException.class);
    }

    private void swallowRefusalAndWrite() {
        assertThatThrownBy(() -> fence.check("k", 1)).isInstanceOf(LockLostException.class);
        new JdbcTemplate(pool).update("UPDATE lockonce_fence SET token = 99");
    }

    private List<Long> tokens() {
        return new JdbcTemplate(pool).queryForList("SELECT token FROM lockonce_fence", Long.class);
    }

    private static void commit(DataSource source, Runnable work) {
        new TransactionTemplate(new DataSourceTransactionManager(source))
                .executeWithoutResult(transaction -> work.run());
    }
}
