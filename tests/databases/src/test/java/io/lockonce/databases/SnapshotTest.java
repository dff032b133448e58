package io.lockonce.databases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.baomidou.dynamic.datasource.annotation.DSTransactional;
import com.baomidou.dynamic.datasource.tx.DsPropagation;
import io.lockonce.lock.LockException;
import io.lockonce.lock.spring.DistributedLock;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** A lock inside a transaction at REPEATABLE READ is granted only if the work will see the last holder's commit. */
@ExtendWith(Server.Shutdown.class)
class SnapshotTest {

    private static final String URL = Server.MARIADB.newDatabase();
    private static final JdbcTemplate RIVAL = Server.operator(URL);
    private static final String READ = "SELECT units FROM stock";
    private static final String DYNAMIC = "spring.datasource.dynamic.";

    static class Stock {

        @DistributedLock(key = "'stock'")
        @Transactional
        public int joined(IntSupplier body) {
            return body.getAsInt();
        }

        @DistributedLock(key = "'stock'")
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public int inNewTransaction(IntSupplier body) {
            return body.getAsInt();
        }

        @DistributedLock(key = "'stock'")
        @Transactional(propagation = Propagation.NOT_SUPPORTED)
        public int withoutTransaction(IntSupplier body) {
            return body.getAsInt();
        }

        @DistributedLock(key = "'other'")
        public int otherLock() {
            return 0;
        }

        @DSTransactional
        public int dynamic(IntSupplier body) {
            return body.getAsInt();
        }

        @DistributedLock(key = "'stock'")
        @DSTransactional(propagation = DsPropagation.REQUIRES_NEW)
        public int inNewDynamicTransaction(IntSupplier body) {
            return body.getAsInt();
        }
    }

    @BeforeAll
    static void createTables() {
        RIVAL.execute("CREATE TABLE stock (units INT)");
        RIVAL.execute("INSERT INTO stock VALUES (0)");
        RIVAL.execute("CREATE VIEW units_left AS " + READ);
    }

    @BeforeEach
    void restock() {
        RIVAL.update("UPDATE stock SET units = 1");
    }

    @Nested
    class WithMariaDbsDriver extends Contract {
        WithMariaDbsDriver() {
            super(app().on(URL));
        }
    }

    @Nested
    class WithMySqlsDriverBehindDruid extends Contract {
        WithMySqlsDriverBehindDruid() {
            super(dynamicApp(Server.forMySqlDriver(URL)).set(DYNAMIC + "druid.filters=stat,wall"));
        }

        @Test
        void aDynamicTransactionIsNotSuspendedBySpringsButByItsOwnKind() {
            stock.dynamic(() -> {
                read();
                sellElsewhere();
                assertRefused(() -> stock.inNewTransaction(this::read));
                assertThat(stock.inNewDynamicTransaction(this::read)).isZero();
                return 0;
            });
        }
    }

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class Contract {

        @AutoClose
        final App app;

        final Stock stock;

        Contract(App app) {
            this.app = app.start();
            stock = app.bean(Stock.class);
        }

        @Test
        void aTransactionThatHasTouchedNoTableTakesTheLockAndSeesTheLastCommit() {
            app.transaction().executeWithoutResult(transaction -> {
                app.jdbc().queryForObject("SELECT 2", Integer.class);
                sellElsewhere();

                assertThat(stock.joined(this::read)).isZero();
                assertRefused(stock::otherLock);
            });
        }

        @ParameterizedTest
        @ValueSource(
                strings = {
                    READ,
                    "SELECT 1 + (SELECT units FROM units_left)",
                    "SELECT units FROM stock WHERE units > (SELECT units FROM stock UNION SELECT units + 1 FROM stock)"
                })
        void aTransactionThatHasASnapshotIsRefused(String query) {
            app.transaction().executeWithoutResult(transaction -> {
                // A query that fails half way takes a snapshot too.
                catchThrowable(() -> app.jdbc().queryForList(query));
                sellElsewhere();

                assertRefused(() -> stock.joined(this::read));
                assertThat(read()).as("the stale value").isOne();
            });
        }

        @Test
        void aMethodThatSuspendsTheSnapshotTakesTheLockAndSeesTheLastCommit() {
            app.transaction().executeWithoutResult(transaction -> {
                read();
                sellElsewhere();

                assertThat(stock.inNewTransaction(this::read)).isZero();
                assertThat(stock.withoutTransaction(this::read)).isZero();
            });
        }

        @Test
        void theNewTransactionMayReenterButTheOldSnapshotMayNot() {
            app.transaction().executeWithoutResult(transaction -> {
                read();
                stock.inNewTransaction(() -> {
                    read();
                    assertRefused(stock::otherLock);
                    return stock.joined(this::read);
                });

                assertRefused(() -> stock.joined(this::read));
            });
        }

        @Test
        void aNewTransactionDoesNotExcuseTheSnapshotOfAnotherManager() {
            DriverManagerDataSource other = new DriverManagerDataSource(URL);

            new TransactionTemplate(new DataSourceTransactionManager(other)).executeWithoutResult(transaction -> {
                new JdbcTemplate(other).queryForList(READ);
                assertRefused(() -> stock.inNewTransaction(this::read));
            });
        }

        int read() {
            return app.jdbc().queryForObject(READ, Integer.class);
        }
    }

    @Test
    void aLazyConnectionIsNotFetchedToBeAsked() {
        AtomicInteger fetched = new AtomicInteger();
        DriverManagerDataSource counting = new DriverManagerDataSource(URL) {
            @Override
            public Connection getConnection() throws SQLException {
                fetched.incrementAndGet();
                return super.getConnection();
            }
        };
        try (App app = app().on(new LazyConnectionDataSourceProxy(counting)).start()) {
            app.transaction().executeWithoutResult(transaction -> {
                int before = fetched.get();
                assertThat(app.bean(Stock.class).joined(fetched::get)).isEqualTo(before);

                app.jdbc().queryForList(READ);
                assertRefused(app.bean(Stock.class)::otherLock);
            });
        }
    }

    @Test
    void onPostgresOnlyANewTransactionMayLockAndTheMessageNamesTheDeclaredLevel() {
        try (App app = app().on(Server.POSTGRES.newDatabase()).start()) {
            TransactionTemplate snapshot = app.transaction();
            snapshot.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);

            snapshot.executeWithoutResult(transaction -> {
                assertThat(assertRefused(app.bean(Stock.class)::otherLock))
                        .hasMessageContaining("isolation")
                        .hasMessageNotContaining("spring.datasource");
                assertThat(app.bean(Stock.class).inNewTransaction(() -> 1)).isOne();
            });
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "com.zaxxer.hikari.HikariDataSource",
                "org.apache.commons.dbcp2.BasicDataSource",
                "org.apache.tomcat.jdbc.pool.DataSource"
            })
    void theSettingInTheMessageCuresTheRefusal(String pool) {
        assertCured(() -> app().on(URL).set("spring.datasource.type=" + pool));
    }

    @ParameterizedTest
    @ValueSource(strings = {"com.zaxxer.hikari.HikariDataSource", "com.alibaba.druid.pool.DruidDataSource"})
    void theSettingInTheMessageCuresTheRefusalUnderDynamicDatasource(String pool) {
        assertCured(() -> dynamicApp(URL).set(DYNAMIC + "datasource.main.type=" + pool));
    }

    @Test
    void theMessageGivesDruidsSetting() {
        try (App app = app().on(URL)
                .set("spring.datasource.type=com.alibaba.druid.pool.DruidDataSource")
                .start()) {
            assertThatThrownBy(() -> lockAfterARead(app))
                    .hasMessageContaining("spring.datasource.druid.default-transaction-isolation=2");
        }
    }

    private static void assertCured(Supplier<App> apps) {
        Matcher setting;
        try (App app = apps.get().start()) {
            String message = assertRefused(() -> lockAfterARead(app)).getMessage();
            setting = Pattern.compile("spring\\.datasource\\S+=\\w+").matcher(message);
            assertThat(setting.find()).as(message).isTrue();
        }
        try (App app = apps.get().set(setting.group()).start()) {
            assertThat(lockAfterARead(app)).isZero();
        }
    }

    private static int lockAfterARead(App app) {
        return app.transaction().execute(transaction -> {
            app.jdbc().queryForList(READ);
            sellElsewhere();
            return app.bean(Stock.class).joined(() -> app.jdbc().queryForObject(READ, Integer.class));
        });
    }

    private static LockException assertRefused(IntSupplier call) {
        LockException refusal = catchThrowableOfType(LockException.class, call::getAsInt);
        assertThat(refusal).isNotNull();
        assertThat(refusal.reason()).isEqualTo(LockException.Reason.STALE_SNAPSHOT);
        return refusal;
    }

    /** On another thread, or Spring would tie the rival's connection to the test's transaction. */
    private static void sellElsewhere() {
        CompletableFuture.runAsync(() -> RIVAL.update("UPDATE stock SET units = 0"))
                .join();
    }

    private static App app() {
        return App.of(Stock.class).set("lockonce.lock.backend=local");
    }

    private static App dynamicApp(String url) {
        return app().with("baomidou")
                .set(
                        DYNAMIC + "primary=main",
                        DYNAMIC + "datasource.main.url=" + url,
                        DYNAMIC + "datasource.main.username=root");
    }
}
