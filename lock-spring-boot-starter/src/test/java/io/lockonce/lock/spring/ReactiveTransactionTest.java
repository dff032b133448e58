package io.lockonce.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockTemplate;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.ConnectionFactory;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class ReactiveTransactionTest {

    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private final ConnectionFactory database =
            ConnectionFactories.get("r2dbc:h2:mem:///" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1");
    private final R2dbcTransactionManager manager = new R2dbcTransactionManager(database);
    private final ApplicationContextRunner app = TestApps.local()
            .withUserConfiguration(Transactions.class)
            .withBean(R2dbcTransactionManager.class, () -> manager)
            .withBean(Service.class);

    private final CompletableFuture<LockHandle> committing = new CompletableFuture<>();
    private final CompletableFuture<Void> mayCommit = new CompletableFuture<>();

    @EnableTransactionManagement
    static class Transactions {}

    static class Service {

        @DistributedLock(name = "k", waitTime = "0")
        @Transactional
        public <T> Mono<T> locked(Mono<T> work) {
            return work;
        }

        @DistributedLock(name = "k", maxHold = "500ms")
        @Transactional
        public <T> Mono<T> briefly(Mono<T> work) {
            return work;
        }

        @DistributedLock(name = "k", maxHold = "200ms")
        public Mono<LockHandle> brief() {
            return Mono.deferContextual(context -> Mono.just(context.get(LockHandle.class)));
        }
    }

    @Test
    void theCallersTransactionKeepsTheLockAndReentersIt() {
        app.run(context -> {
            Service service = context.getBean(Service.class);
            LockTemplate locks = context.getBean(LockTemplate.class);
            Mono<Boolean> freeBeforeCommit = service.locked(Mono.just(1))
                    .then(service.locked(Mono.just(2)))
                    .map(two -> TestApps.isFree(locks, "k"));
            assertThat(TransactionalOperator.create(manager)
                            .transactional(freeBeforeCommit)
                            .block(PATIENCE))
                    .isFalse();
            assertThat(TestApps.isFree(locks, "k")).isTrue();
        });
    }

    @Test
    void aLockLostBeforeTheCallersCommitFailsIt() {
        app.run(context -> {
            Mono<Long> slow = context.getBean(Service.class).brief().then(Mono.delay(Duration.ofMillis(600)));
            assertThatThrownBy(() -> TransactionalOperator.create(manager)
                            .transactional(slow)
                            .block(PATIENCE))
                    .satisfies(failure -> assertThat(NestedExceptionUtils.getMostSpecificCause(failure))
                            .isInstanceOf(LockLostException.class));
        });
    }

    @Test
    void aSnapshotIsRefused() {
        app.run(context -> {
            DefaultTransactionDefinition snapshot = new DefaultTransactionDefinition();
            snapshot.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);
            Mono<Integer> call = context.getBean(Service.class).locked(Mono.just(1));
            assertThatThrownBy(() -> TransactionalOperator.create(manager, snapshot)
                            .transactional(call)
                            .block(PATIENCE))
                    .hasMessageContaining("REPEATABLE READ");
        });
    }

    @Test
    void parallelCallsInOneTransactionAreRefusedAtOnce() {
        app.run(context -> {
            Flux<Long> twice = Flux.range(0, 2)
                    .flatMap(i -> context.getBean(Service.class).locked(Mono.delay(Duration.ofSeconds(5))));
            assertThatThrownBy(() -> TransactionalOperator.create(manager)
                            .transactional(twice)
                            .blockLast(PATIENCE))
                    .hasMessageContaining("concatMap");
        });
    }

    @Test
    void aCancelDuringTheCommitKeepsTheLockUntilThatEnds() {
        app.run(context -> {
            LockTemplate locks = context.getBean(LockTemplate.class);
            Disposable call =
                    context.getBean(Service.class).locked(slowCommit()).subscribe();
            committing.join();
            call.dispose();
            await().during(Duration.ofMillis(100)).until(() -> !TestApps.isFree(locks, "k"));
            mayCommit.complete(null);
            await().until(() -> TestApps.isFree(locks, "k"));
        });
    }

    @Test
    void aLossDuringTheCommitNeitherFreesTheLockNorFailsTheCall() {
        app.run(context -> {
            LockTemplate locks = context.getBean(LockTemplate.class);
            context.getBean(Service.class).locked(Mono.just("warm-up")).block(PATIENCE);
            CompletableFuture<LockHandle> call =
                    context.getBean(Service.class).briefly(slowCommit()).toFuture();
            LockHandle lock = committing.join();
            await().until(() -> !lock.isHeld());
            await().during(Duration.ofMillis(100)).until(() -> !TestApps.isFree(locks, "k"));
            mayCommit.complete(null);
            assertThat(call.join()).isSameAs(lock);
        });
    }

    private Mono<LockHandle> slowCommit() {
        return Mono.deferContextual(context -> TransactionSynchronizationManager.forCurrentTransaction()
                        .doOnNext(transaction -> transaction.registerSynchronization(new TransactionSynchronization() {
                            @Override
                            public Mono<Void> beforeCompletion() {
                                committing.complete(context.get(LockHandle.class));
                                return Mono.fromFuture(mayCommit);
                            }
                        }))
                        .thenReturn(context.get(LockHandle.class)))
                .delayElement(Duration.ofMillis(20));
    }
}
