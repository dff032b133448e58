package io.lockonce.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.Relay;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcTemplateAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

class TransactionTest {

    @AutoClose
    private static final RedisServer REDIS = RedisServer.start();

    @AutoClose
    private final LockEngine rival = TestApps.rivalOn(REDIS);

    @AutoClose
    private final Relay relay = new Relay();

    private final ApplicationContextRunner app = TestApps.bare()
            .withConfiguration(AutoConfigurations.of(
                    DataSourceAutoConfiguration.class,
                    DataSourceTransactionManagerAutoConfiguration.class,
                    JdbcTemplateAutoConfiguration.class,
                    TransactionAutoConfiguration.class))
            .withPropertyValues(
                    "lockonce.redis.url=" + TestApps.url(relay.route(REDIS.port())), "lockonce.lock.lease-time=2s")
            .withBean(Stock.class);

    private final String key = UUID.randomUUID().toString();

    static class Stock {
        private final JdbcTemplate jdbc;

        Stock(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
            jdbc.execute("CREATE TABLE sale (id INT)");
        }

        @DistributedLock(key = "#key")
        @Transactional
        long sell(String key, Runnable andThen) {
            jdbc.update("INSERT INTO sale VALUES (1)");
            andThen.run();
            return LockHandle.current().fencingToken();
        }

        @DistributedLock(key = "#key", lockingReads = true)
        boolean readForUpdate(String key) {
            return LockHandle.current().isHeld();
        }

        int sold() {
            return jdbc.queryForObject("SELECT COUNT(*) FROM sale", Integer.class);
        }
    }

    static class TwoManagers {
        @Bean
        @Primary
        PlatformTransactionManager main(DataSource dataSource) {
            return new DataSourceTransactionManager(dataSource);
        }

        @Bean
        PlatformTransactionManager other() {
            return new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:other"));
        }
    }

    static class EarlyManager {
        @Bean
        static DataSource dataSource() {
            return new DriverManagerDataSource("jdbc:h2:mem:early;DB_CLOSE_DELAY=-1");
        }

        @Bean
        static PlatformTransactionManager manager(DataSource dataSource) {
            return new DataSourceTransactionManager(dataSource);
        }

        @Bean
        static BeanPostProcessor processor(PlatformTransactionManager manager) {
            return new BeanPostProcessor() {};
        }
    }

    @Test
    void theLockOutlastsTheMethodsOwnTransaction() {
        app.run(context -> {
            AtomicBoolean freeAtCommit = new AtomicBoolean(true);

            context.getBean(Stock.class)
                    .sell(key, () -> afterCommit(() -> freeAtCommit.set(TestApps.isFree(rival, key))));

            assertThat(freeAtCommit).isFalse();
            assertThat(TestApps.isFree(rival, key)).isTrue();
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theLockLastsUntilTheCallersTransactionCompletesAndIsReenteredMeanwhile(boolean commit) {
        app.run(context -> {
            Stock stock = context.getBean(Stock.class);

            context.getBean(TransactionTemplate.class).executeWithoutResult(transaction -> {
                long token = stock.sell(key, () -> {});
                assertThat(TestApps.isFree(rival, key)).isFalse();
                assertThat(stock.sell(key, () -> {})).isEqualTo(token);
                context.getBean(LockTemplate.class).execute(key + "-template", LockHandle::key);
                assertThat(TestApps.isFree(rival, key)).isFalse();
                assertThat(TestApps.isFree(rival, key + "-template")).isFalse();
                if (!commit) {
                    transaction.setRollbackOnly();
                }
            });

            assertThat(stock.sold()).isEqualTo(commit ? 2 : 0);
            assertThat(TestApps.isFree(rival, key)).isTrue();
            assertThat(TestApps.isFree(rival, key + "-template")).isTrue();
        });
    }

    @Test
    void aLockLostBeforeTheMethodsCommitRollsItBack() {
        app.run(context -> {
            Stock stock = context.getBean(Stock.class);

            assertThatThrownBy(() -> stock.sell(key, this::loseTheLock)).isInstanceOf(LockLostException.class);

            assertThat(Thread.interrupted()).isFalse();
            assertThat(stock.sold()).isZero();
        });
    }

    @Test
    void aLockLostBeforeTheCallersCommitRollsItBack() {
        app.run(context -> {
            Stock stock = context.getBean(Stock.class);

            assertThatThrownBy(() -> context.getBean(TransactionTemplate.class).executeWithoutResult(transaction -> {
                        stock.sell(key, () -> {});
                        loseTheLock();
                    }))
                    .isInstanceOf(LockLostException.class);

            assertThat(stock.sold()).isZero();
        });
    }

    @Test
    void aLockLostDuringTheCommitNeitherInterruptsNorFailsIt() {
        app.run(context -> {
            Stock stock = context.getBean(Stock.class);
            AtomicBoolean interrupted = new AtomicBoolean(true);

            stock.sell(key, () -> afterCommit(() -> interrupted.set(loseTheLock())));

            assertThat(interrupted).isFalse();
            assertThat(Thread.interrupted()).isFalse();
            assertThat(stock.sold()).isOne();
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFirstAcquisitionIsRefusedInsideASnapshot(boolean poolDefault) {
        app.withPropertyValues("spring.datasource.hikari.transaction-isolation="
                        + (poolDefault ? "TRANSACTION_REPEATABLE_READ" : "TRANSACTION_READ_COMMITTED"))
                .run(context -> {
                    Stock stock = context.getBean(Stock.class);
                    TransactionTemplate snapshot = context.getBean(TransactionTemplate.class);
                    if (!poolDefault) {
                        snapshot.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);
                    }

                    assertThatThrownBy(() -> snapshot.execute(transaction -> stock.sell(key, () -> {})))
                            .isInstanceOf(LockException.class)
                            .hasMessageContainingAll("before the transaction", "READ COMMITTED", "lockingReads");
                    assertThat(snapshot.<Boolean>execute(transaction -> stock.readForUpdate(key)))
                            .isTrue();
                    stock.sell(key, () -> {});
                    context.getBean(LockTemplate.class)
                            .execute(key, lock -> snapshot.execute(transaction -> stock.sell(key, () -> {})));
                    assertThat(stock.sold()).isEqualTo(2);
                });
    }

    @Test
    void theLockLastsUntilTheOutermostOfTwoManagersTransactions() {
        app.withUserConfiguration(TwoManagers.class).run(context -> {
            TransactionTemplate other =
                    new TransactionTemplate(context.getBean("other", PlatformTransactionManager.class));

            context.getBean(TransactionTemplate.class).executeWithoutResult(outer -> {
                other.executeWithoutResult(inner -> context.getBean(Stock.class).sell(key, () -> {}));
                assertThat(TestApps.isFree(rival, key)).isFalse();
            });

            assertThat(TestApps.isFree(rival, key)).isTrue();
        });
    }

    @Test
    void aSuspendedTransactionDoesNotKeepTheLock() {
        app.run(context -> {
            TransactionTemplate fresh = new TransactionTemplate(context.getBean(PlatformTransactionManager.class));
            fresh.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);

            fresh.executeWithoutResult(outer -> {
                fresh.executeWithoutResult(inner -> context.getBean(Stock.class).sell(key, () -> {}));
                assertThat(TestApps.isFree(rival, key)).isTrue();
            });
        });
    }

    @Test
    void aManagerWithoutSynchronizationStillKeepsTheLock() {
        app.run(context -> {
            context.getBean(AbstractPlatformTransactionManager.class)
                    .setTransactionSynchronizationName("SYNCHRONIZATION_NEVER");

            context.getBean(TransactionTemplate.class).executeWithoutResult(transaction -> {
                context.getBean(Stock.class).sell(key, () -> {});
                assertThat(TestApps.isFree(rival, key)).isFalse();
            });

            assertThat(TestApps.isFree(rival, key)).isTrue();
        });
    }

    @Test
    void theApplicationsOwnEngineAndManagerKeepTheLockToo() {
        app.withBean(LockTemplate.class, () -> TestApps.rivalOn(REDIS)).run(context -> {
            var manager = new DataSourceTransactionManager(context.getBean(DataSource.class));

            new TransactionTemplate(manager).executeWithoutResult(transaction -> {
                context.getBean(Stock.class).sell(key, () -> {});
                assertThat(TestApps.isFree(rival, key)).isFalse();
            });

            assertThat(TestApps.isFree(rival, key)).isTrue();
        });
    }

    @Test
    void aManagerThatAPostProcessorNeedsChecksLocksToo() {
        app.withUserConfiguration(EarlyManager.class).run(context -> {
            Stock stock = context.getBean(Stock.class);

            assertThatThrownBy(() -> stock.sell(key, this::loseTheLock)).isInstanceOf(LockLostException.class);

            assertThat(stock.sold()).isZero();
        });
    }

    @Test
    void lockingReadsWaiveTheCheckForTheirOwnCallOnlyAndACommitEndsTheSnapshot() {
        app.withPropertyValues("spring.datasource.hikari.transaction-isolation=TRANSACTION_REPEATABLE_READ")
                .run(context -> {
                    Stock stock = context.getBean(Stock.class);
                    LockTemplate locks = context.getBean(LockTemplate.class);
                    AtomicBoolean lockedAfterCommit = new AtomicBoolean();

                    context.getBean(TransactionTemplate.class).executeWithoutResult(transaction -> {
                        stock.readForUpdate(key);
                        assertThatThrownBy(() -> stock.sell(key, () -> {})).hasMessageContaining("READ COMMITTED");
                        afterCommit(() -> lockedAfterCommit.set(locks.execute(key + "-later", LockHandle::isHeld)));
                    });

                    assertThat(lockedAfterCommit).isTrue();
                });
    }

    /** Cuts the application off until a rival has entered, and tells whether that interrupted this thread. */
    private boolean loseTheLock() {
        relay.cut();
        TestApps.elsewhere(() -> rival.execute(key, LockHandle::key));
        return Thread.interrupted();
    }

    private static void afterCommit(Runnable task) {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                task.run();
            }
        });
    }
}
