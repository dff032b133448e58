package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.Idempotent;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** What followed a write's commit before the method was idempotent still follows it. */
class CommitOrderTest {

    @AutoClose
    private static final App APP =
            App.of(Setup.class, Ledger.class, Balances.class, Mailer.class).start();

    private final String key = Runs.newKey();

    @EnableAsync
    @EnableCaching
    static class Setup {
        @Bean
        static CacheManager caches() {
            return new ConcurrentMapCacheManager();
        }

        /** Lets each task get as far as it can before its caller goes on, which is the worst case. */
        @Bean
        static Executor taskExecutor() {
            return task -> {
                Background background = new Background();
                background.start(() -> {
                    task.run();
                    return null;
                });
                background.awaitStandstill();
            };
        }
    }

    static class Balances {
        @Autowired
        private Effects effects;

        @Cacheable("balances")
        public int of(String key) {
            return effects.count(key);
        }

        @CacheEvict("balances")
        public void evict(String key) {}

        @CacheEvict(cacheNames = "balances", allEntries = true)
        public void evictAll(String key) {}

        @CacheEvict("balances")
        @Transactional
        public void evictInTransaction(String key) {}
    }

    static class Mailer {
        @Autowired
        private Effects effects;

        @Async
        public void send(String key, CompletableFuture<Integer> rowsSeen) {
            rowsSeen.complete(effects.count(key));
        }
    }

    static class Ledger {
        @Autowired
        private Effects effects;

        @Idempotent(name = "book", key = "#key", payload = "#key")
        public void book(String key, Runnable next) {
            effects.add(key);
            next.run();
        }

        @CacheEvict(cacheNames = "balances", key = "#key")
        @Idempotent(name = "book-and-evict", key = "#key", payload = "#key")
        public void bookAndEvict(String key, Runnable next) {
            effects.add(key);
            next.run();
        }
    }

    @Test
    void anEvictionOnTheMethodLeavesNoStaleEntry() {
        assertThat(balance()).isZero();

        APP.bean(Ledger.class).bookAndEvict(key, this::readJustBeforeTheCommit);

        assertThat(balance()).isOne();
    }

    static Stream<Named<BiConsumer<Balances, String>>> evictions() {
        return Stream.of(
                named("of one entry", Balances::evict),
                named("of all entries", Balances::evictAll),
                named("by a transactional method", Balances::evictInTransaction));
    }

    @ParameterizedTest
    @MethodSource("evictions")
    void anEvictionInABeanThatItCallsLeavesNoStaleEntry(BiConsumer<Balances, String> eviction) {
        assertThat(balance()).isZero();

        APP.bean(Ledger.class).book(key, () -> {
            eviction.accept(APP.bean(Balances.class), key);
            readJustBeforeTheCommit();
        });

        assertThat(balance()).isOne();
    }

    /** Spring sorts a transaction's callbacks at each flush, savepoint and suspension. */
    @Test
    void manyEvictionsShareOneCallback() {
        assertThat(balance()).isZero();

        APP.bean(Ledger.class).book(key, () -> {
            int before = TransactionSynchronizationManager.getSynchronizations().size();
            for (int i = 0; i < 100; i++) {
                APP.bean(Balances.class).evict(i == 50 ? key : key + i);
            }
            assertThat(TransactionSynchronizationManager.getSynchronizations()).hasSize(before + 1);
            readJustBeforeTheCommit();
        });

        assertThat(balance()).isOne();
    }

    @Test
    void anAsynchronousCallSeesTheRowThatWasJustWritten() {
        CompletableFuture<Integer> rowsSeen = new CompletableFuture<>();

        APP.bean(Ledger.class).book(key, () -> APP.bean(Mailer.class).send(key, rowsSeen));

        assertThat(rowsSeen).succeedsWithin(Background.PATIENCE).isEqualTo(1);
    }

    @Test
    void anAsynchronousCallInTheTemplatesWorkSeesTheRowToo() {
        CompletableFuture<Integer> rowsSeen = new CompletableFuture<>();

        APP.template().execute(IdempotencyRequest.ofKey("book", key), String.class, () -> {
            String result = APP.effects().add(key);
            APP.bean(Mailer.class).send(key, rowsSeen);
            return result;
        });

        assertThat(rowsSeen).succeedsWithin(Background.PATIENCE).isEqualTo(1);
    }

    @Test
    void anAsynchronousCallThatItsCallerWaitsForIsNotHeldBack() {
        CompletableFuture<Integer> rowsSeen = new CompletableFuture<>();

        APP.bean(Ledger.class).book(key, () -> {
            APP.bean(Mailer.class).send(key, rowsSeen);
            rowsSeen.orTimeout(20, TimeUnit.SECONDS).join();
        });

        assertThat(rowsSeen).isCompletedWithValue(0);
    }

    private int balance() {
        return APP.bean(Balances.class).of(key);
    }

    private void readJustBeforeTheCommit() {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void beforeCommit(boolean readOnly) {
                assertThat(Background.onAnotherThread(CommitOrderTest.this::balance))
                        .isZero();
            }
        });
    }
}
