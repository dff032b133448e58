package io.lockonce.listener;

import static org.awaitility.Awaitility.await;

import io.lockonce.idempotent.StateMachine;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntConsumer;
import org.awaitility.core.ConditionFactory;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;

/** A Boot application with listeners, whose database has a table of effects and one of orders. */
final class App implements AutoCloseable {
    final ConfigurableApplicationContext context;
    final Effects effects;

    App(String database, List<String> settings, Class<?>... beans) {
        context = new SpringApplicationBuilder(Effects.class)
                .sources(beans)
                .properties(
                        "spring.application.name=shop",
                        "spring.main.banner-mode=off",
                        "spring.datasource.url=" + database,
                        "spring.datasource.hikari.connection-timeout=250",
                        "lockonce.lock.backend=jdbc",
                        "lockonce.lock.jdbc.initialize-schema=always",
                        "lockonce.idempotent.jdbc.initialize-schema=always")
                .properties(settings.toArray(String[]::new))
                .run();
        effects = context.getBean(Effects.class);
    }

    static String inMemory() {
        return "jdbc:h2:mem:" + UUID.randomUUID();
    }

    static ConditionFactory eventually() {
        return await().pollInSameThread().pollInterval(Duration.ofMillis(50)).atMost(Duration.ofSeconds(60));
    }

    @Override
    public void close() {
        context.close();
    }

    @EnableAutoConfiguration
    static class Effects {
        final JdbcTemplate jdbc;
        private final Map<String, Integer> tries = new ConcurrentHashMap<>();
        private final Map<String, IntConsumer> scripts = new ConcurrentHashMap<>();

        Effects(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
            jdbc.execute("CREATE TABLE IF NOT EXISTS effect (id SERIAL, listener VARCHAR(50), name VARCHAR(50))");
            jdbc.execute(
                    "CREATE TABLE IF NOT EXISTS orders (id VARCHAR(9) PRIMARY KEY, status VARCHAR(9), version INT)");
        }

        @Bean
        StateMachine<String> orderMachine() {
            return StateMachine.builder("order", String.class)
                    .table("orders")
                    .allow("created", "paid")
                    .allow("paid", "shipped")
                    .allow("created", "cancelled")
                    .build();
        }

        /** Leaves an effect, and returns how often that has been tried. */
        int add(String listener, String name) {
            jdbc.update("INSERT INTO effect (listener, name) VALUES (?, ?)", listener, name);
            return tries.merge(listener + name, 1, Integer::sum);
        }

        /** Leaves an effect, and then does what the test has {@linkplain #script scripted}. */
        void work(String listener, String name) {
            int tried = add(listener, name);
            scripts.getOrDefault(listener + name, ignored -> {}).accept(tried);
        }

        /** Says what else {@link #work} does. The step is told which try this is, from 1. */
        void script(String listener, String name, IntConsumer step) {
            scripts.put(listener + name, step);
        }

        int tries(String listener, String name) {
            return tries.getOrDefault(listener + name, 0);
        }

        List<String> of(String listener) {
            return jdbc.queryForList("SELECT name FROM effect WHERE listener = ? ORDER BY id", String.class, listener);
        }
    }
}
