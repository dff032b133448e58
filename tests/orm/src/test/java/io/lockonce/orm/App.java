package io.lockonce.orm;

import jakarta.persistence.EntityManager;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

/** An application that uses JPA and MyBatis-Plus on one database. */
final class App implements AutoCloseable {
    final ConfigurableApplicationContext context;
    final JdbcTemplate jdbc;
    final EntityManager entities;
    final TransactionTemplate readCommitted;

    App(String url) {
        context = new SpringApplicationBuilder(Beans.class)
                .properties(
                        "spring.application.name=shop",
                        "spring.main.banner-mode=off",
                        "logging.level.root=error",
                        "mybatis-plus.global-config.banner=false",
                        "spring.datasource.url=" + url,
                        "spring.jpa.hibernate.ddl-auto=update",
                        "spring.jpa.properties.hibernate.cache.region.factory_class=" + MapRegions.class.getName(),
                        "spring.jpa.properties.hibernate.cache.use_query_cache=true",
                        "lockonce.lock.backend=local",
                        "lockonce.idempotent.jdbc.initialize-schema=always")
                .run();
        jdbc = bean(JdbcTemplate.class);
        entities = bean(EntityManager.class);
        readCommitted = new TransactionTemplate(bean(PlatformTransactionManager.class));
        readCommitted.setIsolationLevel(TransactionDefinition.ISOLATION_READ_COMMITTED);
    }

    @EnableAutoConfiguration
    @Import({Shop.class, Shop.Stock.class, Rows.class})
    static class Beans {}

    <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    /** Runs a statement that commits outside the calling thread's transaction. */
    void elsewhere(String sql, Object... values) {
        CompletableFuture.runAsync(() -> jdbc.update(sql, values)).join();
    }

    static <T> List<T> atOnce(int threads, IntFunction<T> work) {
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        try {
            return IntStream.range(0, threads)
                    .mapToObj(i -> CompletableFuture.supplyAsync(() -> work.apply(i), pool))
                    .toList()
                    .stream()
                    .map(CompletableFuture::join)
                    .toList();
        } finally {
            pool.shutdownNow();
        }
    }

    @Override
    public void close() {
        context.close();
    }
}
