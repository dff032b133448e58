package io.lockonce.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.LockTimeoutException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class ReactiveTest {

    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private final ApplicationContextRunner app = TestApps.local().withBean(Service.class);

    static class Service {

        @DistributedLock(name = "k")
        public <T> Mono<T> mono(Supplier<Mono<T>> body) {
            return body.get();
        }

        @DistributedLock(name = "k")
        public <T> Flux<T> flux(Flux<T> work) {
            return work;
        }

        @DistributedLock(name = "k", maxHold = "500ms")
        public <T> Mono<T> brief(Mono<T> work) {
            return work;
        }

        @DistributedLock(name = "k", waitTime = "0")
        public Mono<Long> token() {
            return Mono.deferContextual(
                    context -> Mono.just(context.get(LockHandle.class).fencingToken()));
        }

        @DistributedLock(name = "k", waitTime = "0", onTimeout = OnTimeout.SKIP)
        public Flux<String> skipped() {
            return Flux.just("ran");
        }

        @DistributedLock(name = "outer", waitTime = "0", onTimeout = OnTimeout.FALLBACK, fallback = "busy")
        public Mono<String> withFallback(Mono<String> work) {
            return work;
        }

        Mono<String> busy(Mono<String> work) {
            return Mono.just("busy");
        }
    }

    private void run(BiConsumer<Service, LockTemplate> test) {
        app.run(context -> {
            test.accept(context.getBean(Service.class), context.getBean(LockTemplate.class));
            await().pollDelay(Duration.ZERO).until(() -> TestApps.isFree(context.getBean(LockTemplate.class), "k"));
        });
    }

    @Test
    void chainsOnOneEventLoopExcludeEachOtherAndNeverBlockIt() {
        run((service, locks) -> {
            AtomicInteger inside = new AtomicInteger();
            Mono<Integer> chain = service.mono(() -> {
                int together = inside.incrementAndGet();
                return Mono.delay(Duration.ofMillis(1), Schedulers.single())
                        .map(tick -> together)
                        .doOnNext(any -> inside.decrementAndGet());
            });
            assertThat(inside).as("before any subscription").hasValue(0);
            assertThat(Flux.range(0, 50)
                            .flatMap(i -> chain.subscribeOn(Schedulers.single()))
                            .collectList()
                            .block(PATIENCE))
                    .hasSize(50)
                    .containsOnly(1);
        });
    }

    @Test
    void aNestedCallReentersByContextOnAnyThread() {
        run((service, locks) -> {
            Mono<Boolean> same = service.mono(() -> Mono.deferContextual(context -> Mono.delay(Duration.ofMillis(1))
                    .then(service.token())
                    .map(token -> token == context.get(LockHandle.class).fencingToken())));
            assertThat(same.block(PATIENCE)).isTrue();
            assertThat(TestApps.isFree(locks, "k"))
                    .as("free when the value arrives")
                    .isTrue();
        });
    }

    @Test
    void aFluxHoldsTheLockUntilItIsCancelledAndAWaiterThatCancelsNeverRuns() {
        run((service, locks) -> {
            CompletableFuture<String> first = new CompletableFuture<>();
            AtomicBoolean ran = new AtomicBoolean();
            Disposable holder =
                    service.flux(Flux.just("a").concatWith(Mono.never())).subscribe(first::complete);
            first.join();
            assertThat(service.skipped().collectList().block(PATIENCE)).isEmpty();
            assertThatThrownBy(() -> service.token().block(PATIENCE)).isInstanceOf(LockTimeoutException.class);
            service.mono(() -> Mono.just(ran.getAndSet(true))).subscribe().dispose();
            holder.dispose();
            assertThat(service.flux(Flux.just("a", "b")).collectList().block(PATIENCE))
                    .containsExactly("a", "b");
            assertThat(ran).isFalse();
        });
    }

    @Test
    void cancelsAtAnyMomentLeaveNothingLocked() {
        run((service, locks) -> {
            for (int i = 0; i < 1_000; i++) {
                Disposable call = service.mono(Mono::never).subscribe();
                LockSupport.parkNanos(i * 200L);
                call.dispose();
            }
            assertThat(service.mono(() -> Mono.just(1)).block(PATIENCE)).isOne();
        });
    }

    @Test
    void aCancelDuringTheMethodsBodyKeepsTheLockUntilItReturns() {
        run((service, locks) -> {
            CompletableFuture<Void> entered = new CompletableFuture<>();
            CompletableFuture<Void> mayReturn = new CompletableFuture<>();
            Disposable call = service.mono(() -> {
                        entered.complete(null);
                        return Mono.justOrEmpty(mayReturn.join());
                    })
                    .subscribeOn(Schedulers.boundedElastic())
                    .subscribe();
            entered.join();
            call.dispose();
            assertThat(TestApps.isFree(locks, "k")).isFalse();
            mayReturn.complete(null);
        });
    }

    @Test
    void lossCancelsTheWork() {
        run((service, locks) -> {
            AtomicBoolean cancelled = new AtomicBoolean();
            assertThatThrownBy(() -> service.brief(Mono.never().doOnCancel(() -> cancelled.set(true)))
                            .block(PATIENCE))
                    .isInstanceOf(LockLostException.class)
                    .hasMessageContaining("maxHold");
            assertThat(cancelled).isTrue();
        });
    }

    @Test
    void onlyTheMethodsOwnTimeoutRunsTheFallback() {
        run((service, locks) -> {
            try (LockHandle taken = locks.acquire(LockRequest.of("outer"))) {
                assertThat(service.withFallback(Mono.just("ran")).block(PATIENCE))
                        .isEqualTo("busy");
            }
            LockTimeoutException inner = new LockTimeoutException("another lock");
            assertThatThrownBy(() -> service.withFallback(Mono.error(inner)).block(PATIENCE))
                    .isSameAs(inner);
            assertThat(TestApps.isFree(locks, "outer")).isTrue();
        });
    }
}
