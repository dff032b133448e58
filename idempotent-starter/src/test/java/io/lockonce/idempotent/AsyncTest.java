package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.support.advice.LockScope;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.context.annotation.Bean;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.reactive.AbstractReactiveTransactionManager;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

/** Methods that complete later, on two instances that share a Redis. */
class AsyncTest extends StoreFixture {

    @AutoClose
    private static final RedisServer SERVER = RedisServer.start();

    private final AtomicInteger runs = new AtomicInteger();
    private CompletableFuture<Object> work;

    record Receipt(String number) {}

    static class Payments {

        @Idempotent(name = "pay", key = "#key", transactional = false, failureWhen = "#result == 'refused'")
        <T> CompletionStage<T> stage(String key, Integer amount, Supplier<CompletionStage<T>> work) {
            return work.get();
        }

        @Idempotent(name = "pay", key = "#key", transactional = false, failureWhen = "#result == 'refused'")
        <T> Mono<T> mono(String key, Integer amount, Supplier<Mono<T>> work) {
            return work.get();
        }

        @Idempotent(name = "pay", key = "#key", transactional = false, waitTime = "900ms")
        Mono<Object> impatient(String key, Integer amount, Supplier<Mono<Object>> work) {
            return work.get();
        }

        @Idempotent(name = "by-thread", key = "#prefix + T(java.lang.Thread).currentThread().id", transactional = false)
        Mono<String> keyedByThread(String prefix) {
            return Mono.just(UUID.randomUUID().toString());
        }

        @Idempotent(name = "typed", key = "#key", transactional = false)
        Mono<List<Receipt>> typed(String key) {
            return Mono.just(List.of(new Receipt(UUID.randomUUID().toString())));
        }

        @Idempotent(name = "chained", key = "#key", transactional = false)
        Mono<String> chained(String key, Mono<String> amount) {
            return amount;
        }

        @Bean
        static ReactiveCallerResolver reactiveCallers() {
            return () -> Mono.deferContextual(
                    context -> Mono.justOrEmpty(context.getOrDefault("caller", Optional.of(new Caller(null, "ann")))));
        }
    }

    enum Kind {
        STAGE,
        MONO
    }

    /** Stands where a lock's advice would have put its own. */
    static final class Locks implements LockScope {
        final AtomicInteger kept = new AtomicInteger();
        final CompletableFuture<RuntimeException> lost = new CompletableFuture<>();

        @Override
        public Runnable keep() {
            kept.incrementAndGet();
            return kept::decrementAndGet;
        }

        @Override
        public CompletionStage<RuntimeException> whenLost() {
            return lost;
        }
    }

    @Override
    List<String> settings(IntUnaryOperator ports) {
        return List.of(
                "spring.datasource.url=jdbc:h2:mem:async",
                "lockonce.idempotent.store=redis",
                "lockonce.idempotent.lease-time=1500ms",
                "lockonce.redis.url=redis://" + Loopback.HOST + ":" + SERVER.port());
    }

    @Override
    RunningApplication start(IntUnaryOperator ports, String... more) {
        return new RunningApplication(settings(ports), Payments.class);
    }

    @BeforeEach
    void reset() {
        runs.set(0);
        work = new CompletableFuture<>();
    }

    @AfterEach
    void endWork() {
        work.complete("over");
    }

    private static Payments payments(RunningApplication on) {
        return on.context.getBean(Payments.class);
    }

    private <T> T counted(T result) {
        runs.incrementAndGet();
        return result;
    }

    private Mono<Object> mono(RunningApplication on) {
        return payments(on).mono(key, 1, () -> counted(Mono.fromFuture(work)));
    }

    private CompletableFuture<Object> call(Kind kind, RunningApplication on, int amount) {
        return kind == Kind.STAGE
                ? payments(on).stage(key, amount, () -> counted(work)).toCompletableFuture()
                : payments(on)
                        .mono(key, amount, () -> counted(Mono.fromFuture(work)))
                        .toFuture();
    }

    private CompletableFuture<Object> begin(Kind kind) {
        CompletableFuture<Object> result = call(kind, first, 1);
        eventually().until(() -> runs.get() == 1);
        return result;
    }

    private KeyState state() {
        return second.template.lookUp(request());
    }

    @ParameterizedTest
    @EnumSource
    void theValueIsRecordedBeforeTheCallerSeesItAndOffTheThreadThatCompletes(Kind kind) {
        CompletableFuture<List<Object>> seen =
                begin(kind).thenApply(value -> List.of(value, state(), Thread.currentThread()));
        assertThat(state()).isEqualTo(KeyState.RUNNING);

        work.complete("paid");

        // A thread that joins can be made to run the callback itself.
        eventually().until(seen::isDone);
        assertThat(seen.join()).startsWith("paid", KeyState.COMPLETED).doesNotContain(Thread.currentThread());
        assertThat(call(kind, second, 1).join()).isEqualTo("paid");
        assertThatThrownBy(call(kind, second, 2)::join).hasCauseInstanceOf(IdempotencyConflictException.class);
        assertThat(runs).hasValue(1);
    }

    @ParameterizedTest
    @EnumSource
    void aFailureOfAnyKindFreesTheKey(Kind kind) {
        IOException broken = new IOException();
        work.completeExceptionally(broken);
        assertThatThrownBy(call(kind, first, 1)::join).cause().isSameAs(broken);
        for (String failure : List.of("refused", "declined")) {
            work = CompletableFuture.completedFuture(failure);
            assertThat(call(kind, first, 1).join()).isEqualTo(failure);
        }
        work = CompletableFuture.completedFuture(Mono.just("later"));
        assertThatThrownBy(call(kind, first, 1)::join).hasMessageContaining("another future or publisher");
        CompletableFuture<Object> thrown = kind == Kind.STAGE
                ? payments(first)
                        .stage(key, 1, () -> {
                            throw new StackOverflowError();
                        })
                        .toCompletableFuture()
                : payments(first)
                        .mono(key, 1, () -> {
                            throw new NoClassDefFoundError();
                        })
                        .toFuture();
        assertThatThrownBy(thrown::join).hasCauseInstanceOf(Error.class);

        assertThat(state()).isEqualTo(KeyState.ABSENT);
        assertThat(runs).hasValue(4);
    }

    @ParameterizedTest
    @EnumSource
    void noValueIsRecordedToo(Kind kind) {
        work.complete(null);

        assertThat(call(kind, first, 1).join()).isNull();
        assertThat(call(kind, second, 1).join()).isNull();
        assertThat(runs).hasValue(1);
    }

    @ParameterizedTest
    @EnumSource
    void cancellingNeitherStopsTheWorkNorFreesTheKey(Kind kind) {
        assertThat(begin(kind).cancel(true)).isEqualTo(kind == Kind.MONO);
        CompletableFuture<Object> duplicate = mono(second).toFuture();

        assertThat(work.complete("paid")).isTrue();
        assertThat(duplicate.join()).isEqualTo("paid");
        assertThat(runs).hasValue(1);
    }

    @ParameterizedTest
    @EnumSource
    void aCallInsideATransactionIsRefused(Kind kind) {
        CompletableFuture<Object> result = first.transaction().execute(open -> call(kind, first, 1));

        assertThatThrownBy(result::join).hasMessageContaining("inside a transaction");
        assertThat(runs).hasValue(0);
    }

    @Test
    void soIsASubscriptionInsideOne() {
        Mono<Object> assembled = mono(first);

        assertThatThrownBy(() -> first.transaction().execute(open -> assembled.block()))
                .hasMessageContaining("inside a transaction");
        assertThatThrownBy(TransactionalOperator.create(new NoResource()).transactional(assembled)::block)
                .hasMessageContaining("inside a transaction");
        assertThat(runs).hasValue(0);
    }

    @Test
    void theLeaseIsRenewedWhileDuplicatesGiveUp() {
        CompletableFuture<Object> result = begin(Kind.STAGE);

        for (RunningApplication on : List.of(first, second)) {
            assertThatThrownBy(payments(on).impatient(key, 1, () -> counted(Mono.empty()))::block)
                    .isInstanceOf(IdempotencyInProgressException.class);
        }
        work.complete("paid");
        assertThat(result.join()).isEqualTo("paid");
    }

    @Test
    void aMonoDoesNothingUntilSubscribedAndEachSubscriptionIsACall() {
        Mono<Object> flaky = payments(first)
                .mono(key, 1, () -> runs.incrementAndGet() == 1 ? Mono.error(new IOException()) : Mono.just("paid"));
        assertThat(state()).isEqualTo(KeyState.ABSENT);
        assertThat(runs).hasValue(0);

        assertThat(flaky.retry(1).repeat(1).collectList().block()).containsExactly("paid", "paid");
        assertThat(runs).hasValue(2);
    }

    @Test
    void moreDuplicatesThanThreadsWaitAndOneTakesOverFromAFailure() {
        begin(Kind.MONO);
        List<CompletableFuture<Object>> duplicates = IntStream.range(0, 10 * Schedulers.DEFAULT_BOUNDED_ELASTIC_SIZE)
                .mapToObj(i -> payments(i % 2 == 0 ? first : second)
                        .mono(key, 1, () -> Mono.<Object>just(runs.incrementAndGet()))
                        .toFuture())
                .toList();
        assertThat(payments(first).typed(key).block()).hasSize(1);
        assertThat(duplicates).noneMatch(CompletableFuture::isDone);

        work.completeExceptionally(new IOException());

        assertThat(duplicates.stream().map(CompletableFuture::join)).containsOnly(2);
    }

    @Test
    void aReplayHasTheDeclaredType() {
        assertThat(payments(first).typed(key).block())
                .isEqualTo(payments(second).typed(key).block());
    }

    @Test
    void theKeyIsReadOnTheCallersThread() {
        assertThat(payments(first)
                        .keyedByThread(key)
                        .subscribeOn(Schedulers.single())
                        .block())
                .isEqualTo(payments(first).keyedByThread(key).block());
    }

    @Test
    void theReactiveResolverNamesTheCallerAndMustNameOne() {
        work.complete("paid");
        mono(first).block();

        assertThatThrownBy(mono(first).contextWrite(Context.of("caller", Optional.of(new Caller(null, "bob"))))::block)
                .isInstanceOf(IdempotencyConflictException.class);
        assertThatThrownBy(mono(first).contextWrite(Context.of("caller", Optional.empty()))::block)
                .hasMessageContaining("gave no caller");
    }

    @Test
    void aCallFromInsideItselfAndAPublisherInThePayloadAreErrors() {
        assertThatThrownBy(payments(first).mono(key, 1, () -> mono(first))::block)
                .hasMessageContaining("inside itself");
        assertThatThrownBy(payments(first).chained(key, Mono.just("1"))::block).hasMessageContaining("is not data");
    }

    @Test
    void detachedWorkKeepsItsContextAndItsLocksUntilItIsRecorded() {
        Locks locks = new Locks();
        Disposable subscription = payments(first)
                .mono(
                        key,
                        1,
                        () -> counted(Mono.fromFuture(work)
                                .then(Mono.deferContextual(context -> Mono.just(context.get("trace"))))))
                .contextWrite(Context.of(LockScope.class, locks, "trace", "t1"))
                .subscribe();
        eventually().until(() -> runs.get() == 1);

        subscription.dispose();
        assertThat(locks.kept).hasValue(1);
        work.complete("paid");

        eventually().until(() -> locks.kept.get() == 0);
        assertThat(state()).isEqualTo(KeyState.COMPLETED);
        assertThat(mono(second).block()).isEqualTo("t1");
    }

    @Test
    void aDuplicateThatIsCancelledStopsWaitingAndNeverRuns() {
        CompletableFuture<Object> result = begin(Kind.MONO);
        Locks locks = new Locks();
        List<Disposable> duplicates = Stream.generate(() -> mono(first)
                        .contextWrite(Context.of(LockScope.class, locks))
                        .subscribe())
                .limit(3)
                .toList();
        assertThatThrownBy(() -> run(first, request().waitTime(Duration.ofMillis(100))))
                .isInstanceOf(IdempotencyInProgressException.class);

        duplicates.forEach(Disposable::dispose);
        work.completeExceptionally(new IOException());

        eventually().until(() -> locks.kept.get() == 0 && result.isDone());
        assertThat(runs).hasValue(1);
        assertThat(state()).isEqualTo(KeyState.ABSENT);
    }

    @Test
    void aLostLockCancelsTheWorkAndLeavesTheRecordAsACrashWould() {
        Locks locks = new Locks();
        RuntimeException lost = new IllegalStateException("lost");
        CompletableFuture<Object> result =
                mono(first).contextWrite(Context.of(LockScope.class, locks)).toFuture();
        eventually().until(() -> runs.get() == 1);

        locks.lost.complete(lost);

        assertThatThrownBy(result::join).cause().isSameAs(lost);
        assertThat(work).isCancelled();
        assertThat(locks.kept).hasValue(0);
        eventually().until(() -> state() == KeyState.OUTCOME_UNKNOWN);
    }

    @Test
    void adviceFurtherInFindsItsInvocationOnTheThread() {
        Mono<String> invoked = payments(first)
                .mono(
                        key,
                        1,
                        () -> Mono.just(ExposeInvocationInterceptor.currentInvocation()
                                .getMethod()
                                .getName()));

        assertThat(invoked.block()).isEqualTo("mono");
    }

    /** Spring's own reactive transactions, over nothing. */
    @SuppressWarnings("serial")
    private static final class NoResource extends AbstractReactiveTransactionManager {

        @Override
        protected Object doGetTransaction(TransactionSynchronizationManager state) {
            return this;
        }

        @Override
        protected Mono<Void> doBegin(
                TransactionSynchronizationManager state, Object of, TransactionDefinition definition) {
            return Mono.empty();
        }

        @Override
        protected Mono<Void> doCommit(TransactionSynchronizationManager state, GenericReactiveTransaction status) {
            return Mono.empty();
        }

        @Override
        protected Mono<Void> doRollback(TransactionSynchronizationManager state, GenericReactiveTransaction status) {
            return Mono.empty();
        }
    }
}
