package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.springframework.util.Assert;

/** Two instances on one store, and the means that the contract's tests share. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class StoreFixture {

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<CompletableFuture<Boolean>> gates = new CopyOnWriteArrayList<>();

    RunningApplication first;
    RunningApplication second;
    String key;

    /** Returns the settings for the store, reached through these ports. */
    abstract List<String> settings(IntUnaryOperator ports);

    /** Tells whether records are asked to join the transaction. */
    boolean transactional() {
        return true;
    }

    RunningApplication start(IntUnaryOperator ports, String... more) {
        return new RunningApplication(
                Stream.concat(settings(ports).stream(), Stream.of(more)).toList());
    }

    @BeforeAll
    void startInstances() {
        first = start(port -> port);
        second = settings(port -> port).contains("lockonce.idempotent.store=local") ? first : start(port -> port);
    }

    @AfterAll
    void stopInstances() {
        threads.shutdownNow();
        second.close();
        first.close();
    }

    @BeforeEach
    void newKey() {
        key = UUID.randomUUID().toString();
    }

    @AfterEach
    void finishCalls() {
        RunningApplication.CALLER.remove();
        gates.forEach(gate -> gate.complete(false));
    }

    IdempotencyRequest request() {
        return with(IdempotencyRequest.ofKey("pay", key));
    }

    IdempotencyRequest with(IdempotencyRequest request) {
        return request.transactional(transactional());
    }

    String run(RunningApplication on, IdempotencyRequest request) {
        return on.template.execute(request, String.class, () -> on.act(key));
    }

    String run(RunningApplication on) {
        return run(on, request());
    }

    <T> CompletableFuture<T> inBackground(Supplier<T> task) {
        return CompletableFuture.supplyAsync(task, threads);
    }

    /** Starts a call, and returns once it is inside its work, where it stays until told to end. */
    Held hold(RunningApplication on, IdempotencyRequest request) {
        CompletableFuture<Boolean> entered = new CompletableFuture<>();
        CompletableFuture<Boolean> succeeds = new CompletableFuture<>();
        gates.add(succeeds);
        CompletableFuture<String> result = inBackground(() -> on.template.execute(request, String.class, () -> {
            entered.complete(true);
            Assert.state(succeeds.join(), "the work failed");
            return "held";
        }));
        CompletableFuture.anyOf(entered, result).join();
        return new Held(succeeds, result);
    }

    /** Starts a duplicate, and returns once it has found the key taken and is waiting. */
    CompletableFuture<String> waiting(Supplier<String> duplicate) {
        CompletableFuture<Thread> thread = new CompletableFuture<>();
        CompletableFuture<String> result = inBackground(() -> {
            thread.complete(Thread.currentThread());
            return duplicate.get();
        });
        eventually()
                .until(() -> result.isDone()
                        || Stream.of(thread.join().getStackTrace())
                                .filter(frame ->
                                        frame.getClassName().matches("(io.lockonce|java.util.concurrent.TimeUnit).*"))
                                .findFirst()
                                .filter(frame -> frame.getMethodName().matches("sleep|await"))
                                .isPresent());
        assertThat(result).isNotDone();
        return result;
    }

    static ConditionFactory eventually() {
        return Awaitility.await()
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofSeconds(20));
    }

    record Held(CompletableFuture<Boolean> succeeds, CompletableFuture<String> result) {

        String finish() {
            succeeds.complete(true);
            return result.join();
        }

        void fail() {
            succeeds.complete(false);
            assertThatThrownBy(result::join).hasRootCauseMessage("the work failed");
        }
    }
}
