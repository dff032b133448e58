package io.lockonce.schemas;

import static io.lockonce.mappings.TenantApp.as;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.idempotent.MissingRowException;
import io.lockonce.idempotent.StateMachine;
import io.lockonce.mappings.TenantApp;
import io.lockonce.support.SetupException;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import jakarta.persistence.Version;
import java.util.Locale;
import javax.sql.DataSource;
import org.hibernate.annotations.TenantId;
import org.hibernate.context.spi.TenantSchemaMapper;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Primary;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.transaction.annotation.Transactional;

/** Hibernate's tenants, in an application whose transactions do not all have a Hibernate session. */
class TransactionManagersTest {

    @Entity(name = "bill")
    static class Bill {
        @Id
        long id;

        String status;

        @Version
        int version;

        @TenantId
        String tenant;
    }

    public static class Schemas implements TenantSchemaMapper<String> {
        @Override
        public String schemaName(String tenant) {
            return tenant.equals("a") ? "PUBLIC" : tenant.toUpperCase(Locale.ROOT);
        }
    }

    static class Bills {
        @Transactional("jpa")
        @IdempotentTransition(machine = "bill", id = "#id", to = "PAID", onSkip = "false")
        boolean payWithJpa(long id) {
            return true;
        }

        @Transactional("jdbc")
        @IdempotentTransition(machine = "bill", id = "#id", to = "PAID", onSkip = "false")
        boolean payWithJdbc(long id) {
            return true;
        }
    }

    @EnableAutoConfiguration
    @Import(Bills.class)
    static class Beans {
        @Bean
        static StateMachine<String> machine() {
            return StateMachine.builder("bill", String.class)
                    .table("bill")
                    .allow("NEW", "PAID")
                    .build();
        }

        @Bean
        @Primary
        JpaTransactionManager jpa(EntityManagerFactory factory) {
            return new JpaTransactionManager(factory);
        }

        @Bean
        JdbcTransactionManager jdbc(DataSource source) {
            return new JdbcTransactionManager(source);
        }
    }

    private static ConfigurableApplicationContext start(String... settings) {
        return new SpringApplicationBuilder(Beans.class)
                .properties(
                        "spring.application.name=shop",
                        "spring.main.banner-mode=off",
                        "logging.level.root=error",
                        "mybatis-plus.global-config.banner=false",
                        "spring.jpa.properties.hibernate.tenant_identifier_resolver="
                                + TenantApp.Resolver.class.getName(),
                        "lockonce.lock.backend=local")
                .properties(settings)
                .run();
    }

    @Test
    void aJdbcTransactionFollowsTheTenantColumnAndRaisesTheVersion() {
        try (ConfigurableApplicationContext context = start()) {
            JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);
            Bills bills = context.getBean(Bills.class);
            jdbc.execute("INSERT INTO bill (id, status, version, tenant) VALUES (1, 'NEW', 0, 'b')");

            assertThatThrownBy(() -> bills.payWithJdbc(1)).isInstanceOf(MissingRowException.class);
            assertThat(as("b", () -> bills.payWithJdbc(1))).isTrue();
            assertThat(jdbc.queryForObject("SELECT version FROM bill", Integer.class))
                    .isOne();
        }
    }

    @Test
    void aSchemaPerTenantIsRefusedOffHibernatesConnectionAndWorksOnIt() {
        try (ConfigurableApplicationContext context =
                start("spring.jpa.properties.hibernate.multi_tenant.schema_mapper=" + Schemas.class.getName())) {
            JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);
            Bills bills = context.getBean(Bills.class);
            jdbc.execute("INSERT INTO bill (id, status, version, tenant) VALUES (1, 'NEW', 0, 'b')");
            jdbc.execute("CREATE SCHEMA b; CREATE TABLE b.bill AS SELECT * FROM bill");

            assertThatThrownBy(() -> as("b", () -> bills.payWithJdbc(1)))
                    .isInstanceOf(SetupException.class)
                    .hasMessageContaining("JpaTransactionManager");
            assertThat(as("b", () -> bills.payWithJpa(1))).isTrue();
            assertThat(jdbc.queryForList(
                            "SELECT status FROM public.bill UNION ALL SELECT status FROM b.bill", String.class))
                    .containsExactly("NEW", "PAID");
        }
    }
}
