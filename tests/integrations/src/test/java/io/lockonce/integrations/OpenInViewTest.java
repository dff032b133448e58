package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import com.zaxxer.hikari.HikariDataSource;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentCall;
import jakarta.persistence.EntityManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Start-up warns exactly where a leased call would hold a connection during its slow part. */
class OpenInViewTest {

    /** A post-processor, so that it listens before any other bean is made. */
    static class Log extends ListAppender<ILoggingEvent> implements BeanFactoryPostProcessor {

        @Override
        public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
            start();
            ((Logger) LoggerFactory.getLogger("io.lockonce.idempotent.internal.transaction")).addAppender(this);
        }
    }

    @RestController
    static class Payments {

        private final TransactionTemplate transaction;
        private final HikariDataSource pool;

        Payments(TransactionTemplate transaction, HikariDataSource pool) {
            this.transaction = transaction;
            this.pool = pool;
        }

        /** Returns how many connections are held where the slow call would be. */
        @PostMapping("/pay")
        @Idempotent(name = "pay", transactional = false, anonymous = true)
        int pay() {
            transaction.executeWithoutResult(status -> {});
            return pool.getHikariPoolMXBean().getActiveConnections();
        }
    }

    @RestController
    static class Steps {

        private final EntityManager entities;
        private final HikariDataSource pool;

        Steps(EntityManager entities, HikariDataSource pool) {
            this.entities = entities;
            this.pool = pool;
        }

        /** Returns how many connections each outside step has found held. */
        @PostMapping("/pay")
        @Idempotent(name = "pay", transactional = false, anonymous = true, required = false)
        String pay() {
            IdempotentCall call = IdempotentCall.current();
            call.local("reserve", this::query);
            String afterCommit = call.outside("charge", String.class, key -> held());
            catchThrowable(() -> call.local("book", () -> {
                query();
                throw new IllegalStateException("sold out");
            }));
            String afterRollback = call.outside("refund", String.class, key -> held());
            call.local("release", this::query);
            return afterCommit + " " + afterRollback;
        }

        private void query() {
            entities.createNativeQuery("SELECT 1").getSingleResult();
        }

        private String held() {
            return String.valueOf(pool.getHikariPoolMXBean().getActiveConnections());
        }
    }

    @Test
    void aLocalStepGivesItsConnectionBack() {
        try (App app = App.of(Steps.class).with(Library.MVC, Library.JPA).start()) {
            assertThat(app.post("/pay", "{}", "Idempotency-Key", "k").body()).isEqualTo("0 0");
            assertThat(app.post("/pay", "{}").body()).as("with no key").isEqualTo("0 0");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "spring.jpa.show-sql=false, 1",
        "spring.jpa.open-in-view=false, 0",
        "spring.jpa.properties.hibernate.connection.handling_mode=DELAYED_ACQUISITION_AND_RELEASE_AFTER_TRANSACTION, 0"
    })
    void startUpSaysSoWhereAConnectionIsHeld(String setting, int held) {
        try (App app = App.of(Payments.class, Log.class)
                .with(Library.MVC, Library.JPA)
                .set(setting)
                .start()) {
            boolean warned = app.bean(Log.class).list.toString().contains("Payments.pay has transactional = false");

            assertThat(app.post("/pay", "{}", "Idempotency-Key", "k").body()).isEqualTo(String.valueOf(held));
            assertThat(warned).isEqualTo(held > 0);
        }
    }
}
