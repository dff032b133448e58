package io.lockonce.idempotent;

import com.zaxxer.hikari.HikariDataSource;
import io.lockonce.idempotent.internal.boot.IdempotencyAutoConfiguration;
import io.lockonce.lock.spring.LockAutoConfiguration;
import io.lockonce.test.server.Relay;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcTemplateAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** One running application, which stands for one JVM. Its database has a table of effects. */
final class RunningApplication implements AutoCloseable {

    static final ThreadLocal<Caller> CALLER = ThreadLocal.withInitial(() -> new Caller(null, "ann"));

    final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    final IdempotencyTemplate template;
    final JdbcTemplate jdbc;

    RunningApplication(List<String> settings, Class<?>... beans) {
        TestPropertyValues.of(
                        "spring.application.name=shop",
                        "spring.datasource.hikari.connection-timeout=1000",
                        "spring.datasource.hikari.minimum-idle=1",
                        "lockonce.lock.backend=local",
                        "lockonce.idempotent.jdbc.initialize-schema=always")
                .and(settings)
                .applyTo(context);
        context.registerBean(CallerResolver.class, () -> CALLER::get);
        context.registerBean(FailureDetector.class, () -> result -> result.equals("declined"));
        Stream.of(beans).forEach(context::register);
        context.register(TemplateUser.class, Base.class);
        context.refresh();
        template = context.getBean(IdempotencyTemplate.class);
        jdbc = context.getBean(JdbcTemplate.class);
        jdbc.execute("CREATE TABLE IF NOT EXISTS effect (name VARCHAR(100))");
    }

    /** Has the template injected, so that the store is opened at start-up. */
    record TemplateUser(IdempotencyTemplate template) {}

    @ImportAutoConfiguration({
        AopAutoConfiguration.class,
        DataSourceAutoConfiguration.class,
        DataSourceTransactionManagerAutoConfiguration.class,
        JdbcTemplateAutoConfiguration.class,
        TransactionAutoConfiguration.class,
        LockAutoConfiguration.class,
        IdempotencyAutoConfiguration.class
    })
    static class Base {}

    TransactionTemplate transaction() {
        return new TransactionTemplate(context.getBean(PlatformTransactionManager.class));
    }

    /** Counts the replies to a first call and to its replay. It takes the least of several, since a pool talks too. */
    List<Integer> roundTrips(Relay relay) {
        AtomicInteger replies = new AtomicInteger();
        relay.stallRepliesOnce(() -> replies.incrementAndGet() < 0);
        int[] least = {Integer.MAX_VALUE, Integer.MAX_VALUE};
        for (int i = 0; i < 10; i++) {
            replies.set(0);
            template.execute(IdempotencyRequest.ofKey("count", "key " + i / 2), String.class, () -> "done");
            least[i % 2] = Math.min(least[i % 2], replies.get());
        }
        return List.of(least[0], least[1]);
    }

    int activeConnections() {
        return context.getBean(HikariDataSource.class).getHikariPoolMXBean().getActiveConnections();
    }

    /** Leaves an effect in the database, and returns a result that no other run has. */
    String act(String name) {
        jdbc.update("INSERT INTO effect VALUES (?)", name);
        return UUID.randomUUID().toString();
    }

    int effects(String name) {
        return jdbc.queryForObject("SELECT COUNT(*) FROM effect WHERE name = ?", Integer.class, name);
    }

    @Override
    public void close() {
        context.close();
    }
}
