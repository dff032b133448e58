package io.lockonce.databases;

import static io.lockonce.databases.App.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.alibaba.druid.pool.DruidDataSource;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.Credentials;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.target.HotSwappableTargetSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** Locks and leases go on when the application's pool gets new credentials or a new address. */
class RotationTest {

    private final String url = Server.H2.newDatabase();
    private Connection session;
    private JdbcTemplate operator;

    @BeforeEach
    void connect() throws SQLException {
        session = DriverManager.getConnection(url, "shop", "old");
        operator = new JdbcTemplate(new SingleConnectionDataSource(session, true));
    }

    @AfterEach
    void disconnect() throws SQLException {
        session.close();
    }

    @Test
    void aPasswordSetThroughHikarisMxBean() {
        HikariDataSource pool = configured(new HikariDataSource(), url);

        assertGoesOn(pool, () -> pool.getHikariConfigMXBean().setPassword("new"));
    }

    @Test
    void aNewUserSetThroughHikarisMxBean() {
        HikariDataSource pool = configured(new HikariDataSource(), url);
        operator.execute("CREATE USER later PASSWORD 'other' ADMIN");

        assertGoesOn(pool, () -> pool.getHikariConfigMXBean().setCredentials(Credentials.of("later", "other")));
    }

    @Test
    void aCredentialsProvider() {
        AtomicReference<String> password = new AtomicReference<>("old");
        HikariDataSource pool = configured(new HikariDataSource(), url);
        pool.setCredentialsProvider(() -> Credentials.of("shop", password.get()));

        assertGoesOn(pool, () -> password.set("new"));
    }

    @Test
    void aSubclassThatMakesItsOwnCredentials() {
        AtomicReference<String> password = new AtomicReference<>("old");
        HikariDataSource pool = new HikariDataSource() {
            @Override
            public Credentials getCredentials() {
                return Credentials.of("shop", password.get());
            }
        };

        assertGoesOn(configured(pool, url), () -> password.set("new"));
    }

    @Test
    void aPasswordSetOnDruid() {
        DruidDataSource pool = new DruidDataSource();
        pool.setUrl(url);
        pool.setUsername("shop");
        pool.setPassword("old");
        pool.setTestOnBorrow(true);
        pool.setValidationQuery("SELECT 1");

        assertGoesOn(pool, () -> pool.setPassword("new"));
    }

    /** Spring Cloud's refresh scope puts a new pool behind such a proxy. */
    @Test
    void aPoolThatIsReplacedBehindItsProxy() {
        String moved = Server.H2.newDatabase();
        try (HikariDataSource before = configured(new HikariDataSource(), url);
                HikariDataSource after = configured(new HikariDataSource(), moved)) {
            App.of(App.Work.class)
                    .on(configured(new HikariDataSource(), moved))
                    .start()
                    .close();
            HotSwappableTargetSource current = new HotSwappableTargetSource(before);
            ProxyFactory proxy = new ProxyFactory();
            proxy.setTargetSource(current);
            proxy.setProxyTargetClass(true);
            try (App app =
                    App.of(App.Work.class).on((DataSource) proxy.getProxy()).start()) {
                use(app);

                current.swap(after);

                app.work()
                        .locked("a", () -> assertThat(app.rows("lockonce_lock")).isOne());
                app.work()
                        .leased(
                                "a",
                                () -> assertThat(app.rows("lockonce_idempotency"))
                                        .isOne());
            }
        }
    }

    private void assertGoesOn(DataSource pool, Runnable rotate) {
        try (App app = App.of(App.Work.class).on(pool).start()) {
            use(app);

            operator.execute("ALTER USER shop SET PASSWORD 'new'");
            rotate.run();
            operator.queryForList("SELECT ABORT_SESSION(SESSION_ID) FROM INFORMATION_SCHEMA.SESSIONS"
                    + " WHERE SESSION_ID <> SESSION_ID()");

            // A call can still meet one of the connections that have just been ended.
            eventually().ignoreExceptions().untilAsserted(() -> use(app));
        }
    }

    private static void use(App app) {
        String key = UUID.randomUUID().toString();
        app.work().locked(key, () -> {});
        assertThat(app.work().leased(key, () -> {})).isEqualTo(app.work().leased(key, () -> {}));
    }

    private static HikariDataSource configured(HikariDataSource pool, String url) {
        pool.setJdbcUrl(url);
        pool.setUsername("shop");
        pool.setPassword("old");
        pool.setMinimumIdle(0);
        return pool;
    }
}
