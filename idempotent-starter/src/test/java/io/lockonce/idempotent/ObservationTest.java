package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.lockonce.support.health.StoreProbe;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.Relay;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import reactor.core.publisher.Mono;

class ObservationTest extends StoreFixture {

    private static final StateMachine<Status> MACHINE = Status.machine("orders").build();
    private static final String PARENT = "micrometer.observation";

    /** Notes what has been observed, and throws in the callback that {@code failsIn} names. */
    static class Watcher implements ObservationHandler<Observation.Context> {

        final List<Observation.Context> stopped = new CopyOnWriteArrayList<>();
        final AtomicInteger started = new AtomicInteger();
        volatile String failsIn = "";

        @Bean
        ObservationRegistry registry() {
            ObservationRegistry registry = ObservationRegistry.create();
            registry.observationConfig().observationHandler(this);
            return registry;
        }

        @Override
        public boolean supportsContext(Observation.Context context) {
            reached("supportsContext");
            return "lockonce.idempotent".equals(context.getName());
        }

        @Override
        public void onStart(Observation.Context context) {
            started.incrementAndGet();
            reached("onStart");
        }

        @Override
        public void onScopeOpened(Observation.Context context) {
            reached("onScopeOpened");
        }

        @Override
        public void onScopeClosed(Observation.Context context) {
            reached("onScopeClosed");
        }

        @Override
        public void onError(Observation.Context context) {
            reached("onError");
        }

        @Override
        public void onStop(Observation.Context context) {
            stopped.add(context);
            reached("onStop");
        }

        private void reached(String callback) {
            if (callback.equals(failsIn)) {
                throw new NoClassDefFoundError("a broken handler");
            }
        }
    }

    static class Service {

        @Idempotent(name = "plain", key = "#key", payload = "1")
        public String plain(String key, Supplier<String> work) {
            return work.get();
        }

        @Idempotent(name = "future", key = "#key", payload = "1", transactional = false)
        public CompletableFuture<String> future(String key, Supplier<String> work) {
            return CompletableFuture.supplyAsync(work);
        }

        @Idempotent(name = "mono", key = "#key", payload = "1", transactional = false)
        public Mono<String> mono(String key, Mono<String> work) {
            return work;
        }

        @Bean
        static ReactiveCallerResolver reactiveCallers() {
            return () -> Mono.just(Caller.UNKNOWN);
        }
    }

    private Watcher watcher;
    private ObservationRegistry registry;
    private Service service;

    @Override
    List<String> settings(IntUnaryOperator ports) {
        return List.of("spring.datasource.url=jdbc:h2:mem:observed");
    }

    @Override
    @BeforeAll
    void startInstances() {
        first = new RunningApplication(settings(port -> port), Watcher.class, Service.class);
        second = first;
        watcher = first.context.getBean(Watcher.class);
        registry = first.context.getBean(ObservationRegistry.class);
        service = first.context.getBean(Service.class);
        first.jdbc.execute("CREATE TABLE orders (id VARCHAR(50) PRIMARY KEY, status VARCHAR(20), version INT)");
    }

    @BeforeEach
    void forgetObservations() {
        watcher.failsIn = "";
        watcher.stopped.clear();
        watcher.started.set(0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "future", "mono"})
    void anAnnotatedCallIsObservedHoweverItEnds(String kind) {
        catchThrowable(() -> call(kind, null, () -> "done"));
        catchThrowable(() -> call(kind, key, () -> {
            throw new IdempotencyConflictException("of a nested call");
        }));
        call(kind, key, () -> "declined");
        call(kind, key, () -> "done");
        call(kind, key, () -> "again");

        assertThat(seen())
                .containsExactly(
                        kind + " refused", kind + " failed", kind + " failed", kind + " executed", kind + " replayed");
        assertThat(watcher.started).hasValue(5);
        assertThat(watcher.stopped.get(1).getError()).hasMessageContaining("of a nested call");
        assertThat(watcher.stopped)
                .allSatisfy(each -> assertThat(each.getAllKeyValues()).hasSize(2));
    }

    @Test
    void aDuplicateIsObservedWhileItWaits() {
        Held held = hold(first, request());
        catchThrowable(() -> run(first, request().waitTime(Duration.ZERO)));
        CompletableFuture<String> duplicate = waiting(() -> run(first));
        assertThat(watcher.started).hasValue(3);
        assertThat(seen()).containsExactly("pay in_progress");

        held.finish();
        duplicate.join();
        catchThrowable(() -> run(first, request().payload("other")));

        assertThat(seen()).containsExactlyInAnyOrder("pay in_progress", "pay executed", "pay replayed", "pay conflict");
    }

    @Test
    void aSubscriberThatGivesUpItsWaitIsObservedAsCancelled() {
        CompletableFuture<String> work = new CompletableFuture<>();
        CompletableFuture<String> running =
                service.mono(key, Mono.fromFuture(work)).toFuture();
        eventually().until(() -> work.getNumberOfDependents() > 0);

        service.mono(key, Mono.just("again")).subscribe().dispose();
        eventually().until(() -> !seen().isEmpty());
        work.complete("done");
        running.join();

        assertThat(seen()).containsExactly("mono cancelled", "mono executed");
    }

    @Test
    void tokensAndTheSubmitGuardAreObserved() {
        IdempotencyRequest token = IdempotencyRequest.ofToken("buy", first.template.issueToken("buy"));
        IdempotencyRequest submit = IdempotencyRequest.ofSubmit("post", key).retention(Duration.ofHours(1));

        Stream.of(token, token, submit, submit).forEach(request -> run(first, request));
        catchThrowable(() -> run(first, IdempotencyRequest.ofToken("buy", "forged")));

        assertThat(seen())
                .containsExactly("buy executed", "buy replayed", "post executed", "post replayed", "buy refused");
    }

    @Test
    void transitionsAndVersionsAreObserved() {
        first.jdbc.update("INSERT INTO orders VALUES (?, 'CREATED', 0)", key);

        for (Status to : List.of(Status.SHIPPED, Status.CANCELLED, Status.CANCELLED, Status.SHIPPED)) {
            catchThrowable(() -> first.template.transition(TransitionRequest.of(MACHINE, key, to), () -> "done"));
        }
        for (String result : List.of("declined", "done", "done")) {
            catchThrowable(() -> first.template.change(VersionRequest.expected("orders", key, 0), () -> result));
        }

        assertThat(seen())
                .containsExactly(
                        "transition:order refused",
                        "transition:order executed",
                        "transition:order skipped",
                        "transition:order conflict",
                        "version:orders failed",
                        "version:orders executed",
                        "version:orders conflict");
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "future", "mono"})
    void aCallIsAChildOfItsCallersObservation(String kind) {
        Observation parent = Observation.createNotStarted("request", registry);

        parent.observe(() -> call(kind, key, () -> "done"));

        assertThat(watcher.stopped.get(0).getParentObservation()).isSameAs(parent);
    }

    @Test
    void theWorkRunsUnderTheCallsObservation() {
        Observation parent = Observation.start("request", registry);

        String onThread = service.plain(
                key, () -> registry.getCurrentObservation().getContext().getContextualName());
        String inContext = service.mono(
                        key,
                        Mono.deferContextual(context -> Mono.just(
                                context.<Observation>get(PARENT).getContext().getContextualName())))
                .contextWrite(context -> context.put(PARENT, parent))
                .block();

        assertThat(List.of(onThread, inContext)).containsExactly("idempotent plain", "idempotent mono");
        assertThat(watcher.stopped.get(1).getParentObservation()).isSameAs(parent);
    }

    @ParameterizedTest
    @ValueSource(strings = {"supportsContext", "onStart", "onScopeOpened", "onScopeClosed", "onError", "onStop"})
    void aHandlerThatThrowsChangesNoResult(String callback) {
        watcher.failsIn = callback;

        for (String kind : List.of("plain", "future", "mono")) {
            assertThatThrownBy(() -> call(kind, key, () -> {
                        throw new IllegalStateException("the work failed");
                    }))
                    .hasMessageContaining("the work failed");
            assertThat(call(kind, key, () -> "done")).isEqualTo("done");
            assertThat(call(kind, key, () -> "again")).isEqualTo("done");
        }
        assertThat(registry.getCurrentObservation()).isNull();
    }

    @Test
    void namesBuiltAtRunTimeAreCappedAndCrowdOutNoAnnotation() {
        try (RunningApplication own =
                new RunningApplication(List.of("lockonce.idempotent.store=local"), Watcher.class, Service.class)) {
            for (int i = 0; i < 510; i++) {
                own.template.execute(IdempotencyRequest.ofKey("n" + i, key), String.class, () -> "done");
            }
            own.context.getBean(Service.class).plain(key, () -> "done");

            assertThat(Set.copyOf(seen(own)))
                    .hasSize(502)
                    .contains("n499 executed", "other executed", "plain executed");
            assertThat(checks(own)).containsOnlyKeys("idempotency.local");
        }
    }

    @Test
    void anOutageShowsInTheOutcomesTheCountersAndTheHealthCheck() {
        try (RedisServer redis = RedisServer.start();
                Relay relay = new Relay();
                RunningApplication remote = new RunningApplication(
                        List.of(
                                "lockonce.idempotent.store=redis",
                                "lockonce.idempotent.lease-time=1s",
                                "lockonce.redis.url=redis://" + Loopback.HOST + ":" + relay.route(redis.port())),
                        Watcher.class)) {
            MeterRegistry meters = new SimpleMeterRegistry();
            remote.context.getBean(MeterBinder.class).bindTo(meters);
            Supplier<List<Double>> counts = () -> Stream.of("leases.lost", "completions.retried")
                    .map(name -> meters.get("lockonce.idempotent." + name)
                            .functionCounter()
                            .count())
                    .toList();
            Runnable check = checks(remote).get("idempotency.redis");
            check.run();
            IdempotencyRequest once = request().onUnknownOutcome(UnknownOutcome.REJECT);
            Held held = hold(remote, once);
            assertThat(counts.get()).containsExactly(0.0, 0.0);

            relay.cut();
            assertThatThrownBy(check::run).isInstanceOf(IdempotencyStoreException.class);
            catchThrowable(() -> run(remote, IdempotencyRequest.ofKey("ship", key)));
            eventually().until(() -> counts.get().equals(List.of(1.0, 0.0)));
            held.finish();
            relay.heal();
            eventually()
                    .ignoreException(IdempotencyStoreException.class)
                    .until(() -> remote.template.lookUp(once) == KeyState.COMPLETED);

            assertThat(counts.get()).containsExactly(1.0, 1.0);
            assertThat(seen(remote)).containsExactly("ship store_error", "pay executed");
        }
    }

    @Test
    void aRecordThatVanishesUnderItsCallCountsAsALostLease() {
        MeterRegistry meters = new SimpleMeterRegistry();
        first.context.getBean(MeterBinder.class).bindTo(meters);

        catchThrowable(() -> first.template.execute(
                request().transactional(false),
                Integer.class,
                () -> first.jdbc.update("DELETE FROM lockonce_idempotency")));

        assertThat(seen()).containsExactly("pay unknown");
        assertThat(meters.get("lockonce.idempotent.leases.lost")
                        .functionCounter()
                        .count())
                .isOne();
    }

    private String call(String kind, String key, Supplier<String> work) {
        return switch (kind) {
            case "plain" -> service.plain(key, work);
            case "future" -> service.future(key, work).join();
            default -> service.mono(key, Mono.fromSupplier(work)).block();
        };
    }

    private List<String> seen() {
        return seen(first);
    }

    private static List<String> seen(RunningApplication on) {
        return on.context.getBean(Watcher.class).stopped.stream()
                .map(each -> each.getLowCardinalityKeyValue("name").getValue() + " "
                        + each.getLowCardinalityKeyValue("outcome").getValue())
                .toList();
    }

    private static Map<String, Runnable> checks(RunningApplication on) {
        return on.context.getBean("lockonceIdempotencyProbe", StoreProbe.class).checks();
    }
}
