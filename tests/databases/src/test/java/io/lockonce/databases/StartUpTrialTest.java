package io.lockonce.databases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.alibaba.druid.pool.DruidDataSource;
import com.alibaba.druid.wall.WallConfig;
import com.alibaba.druid.wall.WallFilter;
import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.jdbc.Fence;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

/** What the database will refuse later shows at start-up. */
@ExtendWith(Server.Shutdown.class)
class StartUpTrialTest {

    private static final String ONLY_LOCKS = "lockonce.idempotent.store=local";
    private static final String ONLY_RECORDS = "lockonce.lock.backend=local";

    private static final String POSTGRES = App.withTables(Server.POSTGRES);
    private static final String MARIADB = App.withTables(Server.MARIADB);

    @ParameterizedTest
    @CsvSource({
        "SELECT, lockonce_lock",
        "INSERT, lockonce_lock",
        "UPDATE, lockonce_lock",
        "DELETE, lockonce_lock",
        "INSERT, lockonce_lock_fence",
        "INSERT, lockonce_idempotency",
        "UPDATE, lockonce_idempotency",
        "DELETE, lockonce_idempotency"
    })
    void aMissingGrantFailsStartUp(String privilege, String table) {
        String user = ("no_" + privilege + "_" + table).toLowerCase(Locale.ROOT);
        JdbcTemplate operator = Server.operator(POSTGRES);
        // An instance inserts a row there only if the one that it has drawn is missing.
        operator.execute("DELETE FROM lockonce_lock_fence");
        operator.execute("CREATE USER " + user);
        operator.execute("GRANT ALL ON ALL TABLES IN SCHEMA public TO " + user);
        operator.execute("REVOKE " + privilege + " ON " + table + " FROM " + user);

        assertThat(app(POSTGRES.replace("user=postgres", "user=" + user)).failure())
                .contains(table, "Grant SELECT, INSERT, UPDATE and DELETE")
                .doesNotContain("initialize-schema");
    }

    @Test
    void aUserWhoMayNotCreateTheTableIsGivenItsSql() {
        String url = Server.POSTGRES.newDatabase();
        Server.operator(url).execute("REVOKE CREATE ON SCHEMA public FROM PUBLIC; CREATE USER no_create");

        assertThat(app(url.replace("user=postgres", "user=no_create"))
                        .set(ONLY_RECORDS)
                        .failure())
                .contains("permission denied", "CREATE TABLE IF NOT EXISTS lockonce_idempotency")
                .doesNotContain("initialize-schema");
    }

    @ParameterizedTest
    @CsvSource({ONLY_LOCKS, ONLY_RECORDS})
    void aReadOnlyDatabaseFailsStartUp(String store) {
        assertThat(app(POSTGRES + "&options=-c%20default_transaction_read_only=on")
                        .set(store)
                        .failure())
                .contains("is read-only", "primary");
        assertThat(app(MARIADB)
                        .set(store, "spring.datasource.hikari.connection-init-sql=SET SESSION TRANSACTION READ ONLY")
                        .failure())
                .contains("is read-only", "primary");
        assertThat(app(Server.forMySqlDriver(MARIADB))
                        .set(store, "spring.datasource.hikari.read-only=true")
                        .failure())
                .contains("is read-only", "primary");
    }

    @ParameterizedTest
    @CsvSource({ONLY_LOCKS, ONLY_RECORDS})
    void aFirewallThatDeniesAStatementFailsStartUp(String store) {
        WallFilter wall = new WallFilter();
        wall.setConfig(new WallConfig());
        wall.getConfig().setDeleteAllow(false);
        try (DruidDataSource pool = new DruidDataSource()) {
            pool.setUrl(MARIADB);
            pool.setProxyFilters(List.of(wall));

            assertThat(App.of(App.Work.class).on(pool).set(store).failure()).contains("delete not allow", "firewall");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB"})
    void instancesThatStartTogetherAllStartAndLeaveNoRows(Server server) {
        String url = server.newDatabase();

        List<CompletableFuture<App>> apps = Stream.generate(() -> app(url))
                .limit(3)
                .map(app -> CompletableFuture.supplyAsync(app::start, task -> new Thread(task).start()))
                .toList();
        apps.forEach(app -> app.join().close());

        for (String table : List.of("lockonce_lock", "lockonce_idempotency")) {
            assertThat(Server.operator(url).queryForList("SELECT id FROM " + table))
                    .isEmpty();
        }
    }

    @Test
    void aFirstLockThatMeetsAReadOnlyDatabaseDoesNotFailTheLaterOnes() {
        String url = App.withTables(Server.POSTGRES);
        JdbcTemplate operator = Server.operator(url + "&options=-c%20default_transaction_read_only=off");
        String name = operator.queryForObject("SELECT current_database()", String.class);
        LockRequest request = LockRequest.of("stock").waitTime(Duration.ZERO);
        try (App app = App.of().on(url).start()) {
            operator.execute("ALTER DATABASE " + name + " SET default_transaction_read_only = on");
            assertThatThrownBy(() -> app.locks().execute(request, LockHandle::isHeld))
                    .isInstanceOf(LockBackendException.class);

            operator.execute("ALTER DATABASE " + name + " RESET default_transaction_read_only");
            operator.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                    + " WHERE datname = current_database() AND pid <> pg_backend_pid()");
            App.eventually()
                    .ignoreException(LockBackendException.class)
                    .until(() -> app.locks().execute(request, LockHandle::isHeld));
        }
    }

    record Fenced(Fence fence) {}

    @ParameterizedTest
    @EnumSource
    void theTableOfAFenceThatIsInjectedIsTried(Server server) {
        String url = server.newDatabase();
        Supplier<App> app = () -> App.of(Fenced.class).on(url).set(ONLY_RECORDS);

        assertThat(app.get().set("lockonce.lock.jdbc.initialize-schema=never").failure())
                .contains("lockonce_fence does not exist", "initialize-schema=always");
        try (App cured = app.get().start()) {
            assertThat(cured.rows("lockonce_fence")).isZero();
        }
    }

    @Test
    void aFenceThatMayNotWriteFailsStartUp() {
        String url = Server.POSTGRES.newDatabase();
        App.of(Fenced.class).on(url).set(ONLY_RECORDS).start().close();
        Server.operator(url).execute("CREATE USER reader; GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader");

        assertThat(App.of(Fenced.class)
                        .on(url.replace("user=postgres", "user=reader"))
                        .set(ONLY_RECORDS)
                        .failure())
                .contains("may not use Lockonce's table lockonce_fence");
    }

    @Test
    void behindARouterTheFencesTableNeedNotBeInTheDefaultDatabase() {
        AbstractRoutingDataSource router = new AbstractRoutingDataSource() {
            @Override
            protected Object determineCurrentLookupKey() {
                return "directory";
            }
        };
        router.setTargetDataSources(Map.of("directory", new DriverManagerDataSource(Server.H2.newDatabase())));

        App.of(Fenced.class)
                .on(router)
                .set(ONLY_RECORDS, "lockonce.lock.jdbc.initialize-schema=never")
                .start()
                .close();
    }

    private static App app(String url) {
        return App.of(App.Work.class).on(url);
    }
}
