package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Set-ups in which a call would silently lose a guarantee are refused. */
class UnsafeSetUpTest {

    static class Ledger {
        @Transactional(isolation = Isolation.SERIALIZABLE)
        public Integer isolation() {
            return TransactionSynchronizationManager.getCurrentTransactionIsolationLevel();
        }

        @Idempotent(name = "strict", key = "'k'")
        @Transactional(isolation = Isolation.SERIALIZABLE)
        public Integer strictly(Supplier<Integer> work) {
            return work.get();
        }
    }

    static class Routed {
        @Bean
        DataSource dataSource() {
            AbstractRoutingDataSource router = new AbstractRoutingDataSource() {
                @Override
                protected Object determineCurrentLookupKey() {
                    return "a";
                }
            };
            router.setTargetDataSources(
                    Map.of("a", new DriverManagerDataSource("jdbc:h2:mem:routed;DB_CLOSE_DELAY=-1")));
            return router;
        }
    }

    private static final IdempotencyRequest REQUEST = IdempotencyRequest.ofKey("pay", "k");

    @Test
    void aStrictMethodDoesNotJoinLockoncesWeakerTransaction() {
        try (RunningApplication app = new RunningApplication(List.of(), Ledger.class)) {
            Ledger ledger = app.context.getBean(Ledger.class);

            assertThatThrownBy(() -> app.template.execute(REQUEST, Integer.class, ledger::isolation))
                    .hasMessageContaining("Ledger.isolation asks for stricter isolation");
            assertThat(ledger.strictly(ledger::isolation)).isEqualTo(Connection.TRANSACTION_SERIALIZABLE);
            assertThat(ledger.isolation()).isEqualTo(Connection.TRANSACTION_SERIALIZABLE);
        }
    }

    @Test
    void aRoutingDataSourceTakesRecordsInTheTransactionAndUnderALease() {
        try (RunningApplication app = new RunningApplication(List.of(), Routed.class)) {
            IdempotencyRequest leased = IdempotencyRequest.ofKey("lease", "k").transactional(false);
            app.template.execute(leased, String.class, () -> "leased");
            assertThat(app.template.execute(leased, String.class, () -> "again"))
                    .isEqualTo("leased");
            assertThat(app.template.execute(REQUEST, String.class, () -> "paid"))
                    .isEqualTo("paid");
        }
    }
}
