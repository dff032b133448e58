package io.lockonce.databases;

import static org.assertj.core.api.Assertions.assertThat;

import com.alibaba.druid.pool.DruidDataSource;
import com.alibaba.druid.wall.WallConfig;
import com.alibaba.druid.wall.WallFilter;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.JdbcTemplate;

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

    private static App app(String url) {
        return App.of(App.Work.class).on(url);
    }
}
