package io.lockonce.integrations;

import static io.lockonce.integrations.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.CallerResolver;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentSubmit;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** An annotation does not use up a pool that was large enough without it. */
class ConnectionPoolTest {

    private static final int THREADS = 32;

    @AutoClose
    private final Background background = new Background();

    private final String name = Runs.newKey();

    record OrderPlaced(String id, String effect) {}

    @Entity(name = "Entry")
    static class Entry {
        @Id
        private String id = UUID.randomUUID().toString();

        private String name;
    }

    /** Writes through JPA where the application has it. */
    static class Journal {
        @Autowired
        private ObjectProvider<EntityManager> jpa;

        @Autowired
        private JdbcTemplate jdbc;

        @Autowired
        private Effects effects;

        void add(String name) {
            EntityManager entities = jpa.getIfAvailable();
            if (entities == null) {
                effects.add(name);
            } else {
                Entry entry = new Entry();
                entry.name = name;
                entities.persist(entry);
            }
        }

        int count(String name) {
            return jpa.getIfAvailable() == null
                    ? effects.count(name)
                    : jdbc.queryForObject("SELECT COUNT(*) FROM entry WHERE name = ?", Integer.class, name);
        }
    }

    static class SharedEntityManager {
        @Bean
        static EntityManager entityManager(EntityManagerFactory factory) {
            return SharedEntityManagerCreator.createSharedEntityManager(factory);
        }
    }

    static class Orders {
        @Autowired
        private ApplicationEventPublisher events;

        @Autowired
        private Journal journal;

        @Transactional
        void place(OrderPlaced event, Runnable beforeCommit) {
            journal.add("order");
            events.publishEvent(event);
            beforeCommit.run();
        }
    }

    static class Listener {
        @Autowired
        private Journal journal;

        @TransactionalEventListener
        @Idempotent(name = "credit-points", key = "#event.id")
        void on(OrderPlaced event) {
            journal.add(event.effect());
        }
    }

    static class ListenerWithNewTransaction {
        @Autowired
        private Journal journal;

        @TransactionalEventListener
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        @Idempotent(name = "credit-points", key = "#event.id")
        void on(OrderPlaced event) {
            journal.add(event.effect());
        }
    }

    static class Audit {
        @Autowired
        private Journal journal;

        @Transactional(propagation = Propagation.REQUIRES_NEW)
        void log(String name) {
            journal.add(name);
        }
    }

    static class Payments {
        @Idempotent(name = "pay", key = "#key", payload = "#key")
        void pay(String key, Runnable work) {
            work.run();
        }
    }

    @RestController
    static class Feedback {
        static final AtomicReference<Background> HOLDER = new AtomicReference<>();

        @Bean
        static CallerResolver callers() {
            return () -> new Caller(null, Thread.currentThread().getName());
        }

        @PostMapping("/feedback")
        @IdempotentSubmit(name = "send-feedback")
        String send(@RequestBody String text) {
            HOLDER.get().pause();
            return "sent";
        }
    }

    @ParameterizedTest
    @CsvSource({"JDBC, false", "JDBC, true", "JPA, false", "JPA, true"})
    void moreAfterCommitListenersThanConnectionsAllTakeEffect(Library manager, boolean requiresNew) {
        try (App app = start(manager, Orders.class, requiresNew ? ListenerWithNewTransaction.class : Listener.class)) {
            Orders orders = app.bean(Orders.class);

            runTogether(thread -> orders.place(new OrderPlaced(name + thread, name), background::pause));

            assertThat(app.bean(Journal.class).count(name)).isEqualTo(THREADS);
            orders.place(new OrderPlaced(name + 0, name), () -> {});
            assertThat(app.bean(Journal.class).count(name)).isEqualTo(THREADS);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"JDBC", "JPA"})
    void moreCallsThanConnectionsCanEachBeginANewTransaction(Library manager) {
        try (App app = start(manager, Payments.class, Audit.class)) {
            runTogether(thread -> app.bean(Payments.class).pay(name + thread, () -> {
                background.pause();
                app.bean(Audit.class).log(name);
            }));

            assertThat(app.bean(Journal.class).count(name)).isEqualTo(THREADS);
        }
    }

    @Test
    void aSlowSubmitHandlerHoldsNoConnection() {
        int size = 20;
        Feedback.HOLDER.set(background);
        try (App app = App.of(Feedback.class).with(Library.MVC).set(pool(size)).start();
                background) {
            List<CompletableFuture<String>> replies = IntStream.range(0, size)
                    .mapToObj(number -> background.start(
                            () -> app.post("/feedback", "text " + number).body()))
                    .toList();
            background.awaitPaused(size);

            assertThat(app.effects().count(name)).isZero();
            assertThat(app.bean(HikariDataSource.class).getHikariPoolMXBean().getActiveConnections())
                    .isZero();

            background.open();
            assertThat(replies).map(CompletableFuture::join).containsOnly("sent");
        }
    }

    /** Lets as many calls as can reach the gate before any passes it, and waits for all of them to succeed. */
    private void runTogether(Consumer<Integer> call) {
        List<CompletableFuture<Integer>> calls = IntStream.range(0, THREADS)
                .mapToObj(thread -> background.start(() -> {
                    call.accept(thread);
                    return thread;
                }))
                .toList();
        background.awaitPaused(1);
        background.awaitStandstill();
        background.open();
        calls.forEach(CompletableFuture::join);
    }

    private static App start(Library manager, Class<?> caller, Class<?> callee) {
        App app = (manager == Library.JPA
                        ? App.of(caller, callee, Journal.class, SharedEntityManager.class)
                        : App.of(caller, callee, Journal.class))
                .with(manager)
                .set(pool(10))
                .set("spring.jpa.hibernate.ddl-auto=update")
                .start();
        // A thread that waited for a connection to be opened would seem to have got as far as it can.
        eventually()
                .until(() ->
                        app.bean(HikariDataSource.class).getHikariPoolMXBean().getTotalConnections() == 10);
        return app;
    }

    private static String[] pool(int size) {
        String prefix = "spring.datasource.hikari.";
        return new String[] {
            prefix + "maximum-pool-size=" + size, prefix + "minimum-idle=" + size, prefix + "connection-timeout=5000"
        };
    }
}
