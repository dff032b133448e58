package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.idempotent.Idempotent;
import java.sql.Connection;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.support.TransactionTemplate;

/** Work never runs at a lower isolation than it would have without the annotation. */
class IsolationTest {

    @AutoClose
    private static final App JDBC = App.of(Templates.class, Transfers.class).start();

    @AutoClose
    private static final App JPA =
            App.of(Templates.class, Transfers.class).with(Library.JPA).start();

    private final String key = Runs.newKey();

    enum Origin {
        BEAN,
        FIELD,
        ON_THE_SPOT
    }

    static class Templates {
        @Bean
        static TransactionTemplate serializable(PlatformTransactionManager manager) {
            return template(manager, Isolation.SERIALIZABLE, Propagation.REQUIRED);
        }
    }

    static class Transfers {
        private final PlatformTransactionManager manager;
        private final TransactionTemplate bean;
        private final TransactionTemplate field;
        private final JdbcTemplate jdbc;
        private final Effects effects;

        Transfers(PlatformTransactionManager manager, TransactionTemplate bean, JdbcTemplate jdbc, Effects effects) {
            this.manager = manager;
            this.bean = bean;
            this.jdbc = jdbc;
            this.effects = effects;
            field = template(manager, Isolation.REPEATABLE_READ, Propagation.REQUIRED);
        }

        @Idempotent(name = "transfer", key = "#key")
        int transfer(String key, Origin origin) {
            TransactionTemplate template = switch (origin) {
                case BEAN -> bean;
                case FIELD -> field;
                case ON_THE_SPOT -> template(manager, Isolation.SERIALIZABLE, Propagation.REQUIRED);
            };
            return template.execute(transaction -> write(key));
        }

        @Idempotent(name = "transfer-apart", key = "#key")
        int transferApart(String key) {
            return template(manager, Isolation.SERIALIZABLE, Propagation.REQUIRES_NEW)
                    .execute(transaction -> write(key));
        }

        @Idempotent(name = "transfer-plainly", key = "#key")
        int transferPlainly(String key) {
            return write(key);
        }

        /** Returns the isolation at which it wrote. */
        private int write(String key) {
            effects.add(key);
            return jdbc.execute((ConnectionCallback<Integer>) Connection::getTransactionIsolation);
        }
    }

    @ParameterizedTest
    @CsvSource({"JDBC, BEAN", "JDBC, FIELD", "JDBC, ON_THE_SPOT", "JPA, BEAN", "JPA, FIELD", "JPA, ON_THE_SPOT"})
    void aStricterTemplateFailsTheCallUnlessItBeginsANewTransaction(Library manager, Origin origin) {
        App app = manager == Library.JPA ? JPA : JDBC;
        Transfers transfers = app.bean(Transfers.class);
        assertThat(transfers.transferApart(Runs.newKey())).isEqualTo(Connection.TRANSACTION_SERIALIZABLE);

        assertThat(Causes.messages(() -> transfers.transfer(key, origin))).contains("stricter isolation");

        assertThat(app.effects().count(key)).isZero();
    }

    @ParameterizedTest
    @CsvSource({"JDBC, REPEATABLE_READ", "JDBC, SERIALIZABLE", "JPA, SERIALIZABLE"})
    void aPoolsStricterDefaultIsKept(Library manager, Isolation level) {
        try (App app = App.of(Templates.class, Transfers.class)
                .with(manager)
                .set("spring.datasource.hikari.transaction-isolation=TRANSACTION_" + level)
                .start()) {
            assertThat(app.bean(Transfers.class).transferPlainly(key)).isEqualTo(level.value());
        }
    }

    private static TransactionTemplate template(
            PlatformTransactionManager manager, Isolation isolation, Propagation propagation) {
        TransactionTemplate template = new TransactionTemplate(manager);
        template.setIsolationLevel(isolation.value());
        template.setPropagationBehavior(propagation.value());
        return template;
    }
}
