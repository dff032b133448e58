package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.zaxxer.hikari.HikariDataSource;
import io.lockonce.test.server.DatabaseServer;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Transactional;

/** The transaction of a local step, with routing and with isolation. */
class StepTransactionTest {

    private static final IdempotencyRequest REQUEST =
            IdempotencyRequest.ofKey("pay", "k").transactional(false);
    private static final ThreadLocal<String> ROUTE = new ThreadLocal<>();

    static class Ledger {
        @Transactional(isolation = Isolation.SERIALIZABLE)
        public void strictly() {}

        @Transactional
        public void fail() {
            throw new IllegalStateException("no luck");
        }
    }

    static class Router extends AbstractRoutingDataSource implements AutoCloseable {
        @Override
        protected Object determineCurrentLookupKey() {
            return ROUTE.get();
        }

        @Override
        public void close() {
            getResolvedDataSources().values().forEach(pool -> ((HikariDataSource) pool).close());
        }
    }

    static class Routed {
        @Bean
        Router dataSource(@Value("${auto-commit:true}") boolean autoCommit) {
            Router router = new Router();
            DataSource main = pool(true);
            router.setDefaultTargetDataSource(main);
            router.setTargetDataSources(Map.of("main", main, "acme", pool(autoCommit)));
            return router;
        }

        private static DataSource pool(boolean autoCommit) {
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl("jdbc:h2:mem:" + UUID.randomUUID() + ";INIT=CREATE TABLE IF NOT EXISTS effect (name TEXT)");
            pool.setAutoCommit(autoCommit);
            return pool;
        }
    }

    @AfterEach
    void resetTheRoute() {
        ROUTE.remove();
    }

    private static void steps(RunningApplication app, Consumer<IdempotentCall> steps) {
        app.template.execute(REQUEST, String.class, () -> {
            steps.accept(IdempotentCall.current());
            return "done";
        });
    }

    @ParameterizedTest
    @CsvSource({"acme, acme, true", "acme, acme, false", "main, acme, true"})
    void aLocalStepRunsOnceBehindARoutingDataSource(String ofCall, String ofStep, boolean autoCommit) {
        try (RunningApplication app = new RunningApplication(List.of("auto-commit=" + autoCommit), Routed.class)) {
            for (int i = 0; i < 2; i++) {
                ROUTE.set(ofCall);
                assertThatThrownBy(() -> steps(app, call -> {
                            ROUTE.set(ofStep);
                            call.local("reserve", () -> app.act("reserved"));
                            throw new IllegalStateException("the provider is down");
                        }))
                        .hasMessage("the provider is down");
            }

            assertThat(app.effects("reserved")).isOne();
        }
    }

    @Test
    void aStepInsideAnotherCallsTransactionNamesTheCureForThatCall() {
        try (RunningApplication app = new RunningApplication(List.of(), Routed.class)) {
            IdempotencyRequest outer = IdempotencyRequest.ofKey("check out", "k");
            IdempotentWork<String, RuntimeException> pay = () -> {
                steps(app, call -> call.local("reserve", () -> app.act("reserved")));
                return "paid";
            };

            assertThatThrownBy(() -> app.template.execute(outer, String.class, pay))
                    .hasMessageContaining("Set transactional = false on that call");

            assertThat(app.template.execute(outer.transactional(false), String.class, pay))
                    .isEqualTo("paid");
        }
    }

    @Test
    void refusalsInALocalStepNameCuresForAStep() {
        try (RunningApplication app = new RunningApplication(List.of(), Routed.class, Ledger.class)) {
            Ledger ledger = app.context.getBean(Ledger.class);

            assertThatThrownBy(() -> steps(app, call -> call.local("book", ledger::strictly)))
                    .hasMessageContainingAll("local step", "FOR UPDATE")
                    .hasMessageNotContaining("Put @Transactional");
            assertThatThrownBy(() -> steps(app, call -> call.local("book", () -> catchThrowable(ledger::fail))))
                    .hasMessageContainingAll("local step", "noRollbackFor")
                    .hasMessageNotContaining("transactional = false");
            assertThatThrownBy(() -> steps(
                            app,
                            call -> call.local("book", () -> {
                                ROUTE.set("acme");
                                app.act("booked");
                            })))
                    .hasMessageContaining("before the step begins");
        }
    }

    @Test
    void aLocalStepWhoseSnapshotIsOlderThanARenewalIsRolledBackAndCanBeRetried() {
        try (DatabaseServer server = DatabaseServer.postgres()) {
            String url = server.newDatabase();
            JdbcTemplate outside = new JdbcTemplate(new DriverManagerDataSource(url));
            String leaseEnd = "SELECT MAX(lease_end) FROM lockonce_idempotency";
            try (RunningApplication app = new RunningApplication(List.of(
                    "spring.datasource.url=" + url,
                    "spring.datasource.hikari.transaction-isolation=TRANSACTION_REPEATABLE_READ",
                    "lockonce.idempotent.lease-time=6s"))) {
                assertThatThrownBy(() -> steps(
                                app,
                                call -> call.local("book", () -> {
                                    app.act("booked");
                                    long seen = app.jdbc.queryForObject(leaseEnd, Long.class);
                                    StoreFixture.eventually()
                                            .until(() -> outside.queryForObject(leaseEnd, Long.class) > seen);
                                })))
                        .isInstanceOf(ConcurrencyFailureException.class);

                steps(app, call -> call.local("book", () -> app.act("booked")));

                assertThat(app.effects("booked")).isOne();
            }
        }
    }
}
