package io.lockonce.databases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.spring.DistributedLock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** One running application. Unless a test sets otherwise, its locks and records are in its database. */
final class App implements AutoCloseable {

    /** Libraries on the class path that an application gets only if it names them. */
    private static final List<String> OPTIONAL = List.of("flyway", "liquibase", "baomidou");

    private final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    private final List<String> excluded = new ArrayList<>(OPTIONAL);

    /** Puts both stores in use. Each method returns a result that no other run has. */
    static class Work {

        @DistributedLock(key = "#key", waitTime = "0")
        String locked(String key, Runnable body) {
            return run(body);
        }

        @Idempotent(name = "once", key = "#key", payload = "#key", waitTime = "30s")
        String once(String key, Runnable body) {
            return run(body);
        }

        @Idempotent(name = "leased", key = "#key", payload = "#key", waitTime = "0", transactional = false)
        String leased(String key, Runnable body) {
            return run(body);
        }

        private static String run(Runnable body) {
            body.run();
            return UUID.randomUUID().toString();
        }
    }

    @EnableAutoConfiguration
    static class Base {}

    private App(Class<?>... beans) {
        Stream.of(beans).forEach(context::register);
        set(
                "spring.application.name=shop",
                "spring.datasource.hikari.minimum-idle=1",
                "lockonce.lock.backend=jdbc",
                "lockonce.lock.jdbc.initialize-schema=always",
                "lockonce.idempotent.jdbc.initialize-schema=always");
    }

    static App of(Class<?>... beans) {
        return new App(beans);
    }

    /** Returns the URL of a new database that has the tables of both stores. */
    static String withTables(Server server) {
        String url = server.newDatabase();
        of(Work.class).on(url).start().close();
        return url;
    }

    static ConditionFactory eventually() {
        return Awaitility.await()
                .dontCatchUncaughtExceptions()
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofSeconds(30));
    }

    /** Adds settings, as {@code name=value}. The last one of a name wins. */
    App set(String... settings) {
        TestPropertyValues.of(settings).applyTo(context);
        return this;
    }

    App on(String url) {
        return set("spring.datasource.url=" + url);
    }

    App on(DataSource source) {
        context.registerBean("dataSource", DataSource.class, () -> source);
        return this;
    }

    App with(String library) {
        excluded.remove(library);
        return this;
    }

    App start() {
        set("spring.autoconfigure.exclude="
                + ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                        .filter(name -> excluded.stream().anyMatch(library -> name.contains("." + library + ".")))
                        .collect(Collectors.joining(",")));
        context.register(Base.class);
        context.refresh();
        return this;
    }

    /** Starts the application, which must fail, and returns the messages of the exception and its causes. */
    String failure() {
        Throwable failure = catchThrowable(() -> start().close());
        assertThat(failure).as("the failure of start-up").isNotNull();
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .map(Throwable::getMessage)
                .collect(Collectors.joining("\n"));
    }

    <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    Work work() {
        return bean(Work.class);
    }

    JdbcTemplate jdbc() {
        return bean(JdbcTemplate.class);
    }

    LockTemplate locks() {
        return bean(LockTemplate.class);
    }

    IdempotencyTemplate records() {
        return bean(IdempotencyTemplate.class);
    }

    TransactionTemplate transaction() {
        return new TransactionTemplate(bean(PlatformTransactionManager.class));
    }

    int rows(String table) {
        return jdbc().queryForObject("SELECT COUNT(*) FROM " + table, Integer.class);
    }

    @Override
    public void close() {
        context.close();
    }
}
