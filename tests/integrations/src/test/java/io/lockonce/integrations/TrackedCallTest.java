package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentVersion;
import io.lockonce.idempotent.TrackedCall;
import io.lockonce.idempotent.VersionRequest;
import io.lockonce.lock.spring.DistributedLock;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import reactor.core.publisher.Mono;

class TrackedCallTest {

    @AutoClose
    private static final App APP = App.of(Payments.class)
            .with(Library.LOCKS)
            .set("lockonce.lock.backend=local", "lockonce.idempotent.store=local")
            .start();

    private final String key = Runs.newKey();
    private final Payments payments = APP.bean(Payments.class);

    static class Payments {
        @Idempotent(name = "plain", key = "#key", payload = "#key")
        String plain(String key, Supplier<String> work) {
            return work.get();
        }

        @Idempotent(name = "future", key = "#key", payload = "#key")
        CompletableFuture<String> future(String key, Supplier<CompletableFuture<String>> work) {
            return work.get();
        }

        @DistributedLock(key = "#key")
        @Idempotent(name = "mono", key = "#key", payload = "#key")
        Mono<String> mono(String key, Supplier<String> work) {
            return Mono.fromSupplier(work);
        }
    }

    private String pay(String kind, String key, Supplier<String> work) {
        return switch (kind) {
            case "method" -> payments.plain(key, work);
            case "future" ->
                payments.future(key, () -> CompletableFuture.completedFuture(work.get()))
                        .join();
            case "mono" -> payments.mono(key, work).block();
            default -> APP.template().execute(IdempotencyRequest.ofKey("template", key), String.class, work::get);
        };
    }

    @ParameterizedTest
    @ValueSource(strings = {"method", "template", "future", "mono"})
    void onlyTheDuplicateIsAReplay(String kind) {
        TrackedCall<String> first = TrackedCall.of(() -> pay(kind, key, () -> Runs.result(key)));
        TrackedCall<String> second = TrackedCall.of(() -> pay(kind, key, () -> Runs.result(key)));

        assertThat(List.of(first.result(), second.result())).containsOnly("run 1");
        assertThat(List.of(first.isReplay(), second.isReplay())).containsExactly(false, true);
    }

    @ParameterizedTest
    @ValueSource(strings = {"method", "template", "future", "mono"})
    void aNestedReplayCountsOnlyForItsOwnCaller(String kind) {
        String inner = Runs.newKey();
        pay("method", inner, () -> "inner");

        TrackedCall<String> outer = TrackedCall.of(() -> pay(
                kind,
                key,
                () -> pay("method", inner, () -> "again")
                        + TrackedCall.of(() -> pay("method", inner, () -> "again"))
                                .isReplay()));

        assertThat(outer.result()).isEqualTo("innertrue");
        assertThat(outer.isReplay()).isFalse();
    }

    static class Prices {
        @IdempotentVersion(table = "price", id = "1", newer = "#version")
        void update(long version) {}
    }

    @Test
    void aChangeThatIsSkippedIsAReplay() {
        String url = App.newH2();
        new JdbcTemplate(new DriverManagerDataSource(url, "sa", ""))
                .execute("CREATE TABLE price (id INT PRIMARY KEY, version BIGINT); INSERT INTO price VALUES (1, 0)");
        try (App app = App.of(Prices.class).database(url).start()) {
            Supplier<TrackedCall<?>> method = () -> TrackedCall.of(() -> {
                app.bean(Prices.class).update(1);
                return true;
            });
            Supplier<TrackedCall<?>> template =
                    () -> TrackedCall.of(() -> app.template().change(VersionRequest.newer("price", 1, 2), () -> true));

            assertThat(Stream.of(method, method, template, template)
                            .map(call -> call.get().isReplay()))
                    .containsExactly(false, true, false, true);
        }
    }

    @Test
    void aNestedFutureThatEndsLaterChangesNothing() {
        CompletableFuture<String> gate = new CompletableFuture<>();
        CompletableFuture<CompletableFuture<String>> inner = new CompletableFuture<>();
        TrackedCall<String> outer = TrackedCall.of(() -> pay("method", key, () -> {
            inner.complete(payments.future(key, () -> gate));
            return "done";
        }));

        gate.completeExceptionally(new IOException("late"));
        assertThatThrownBy(inner.join()::join).hasRootCauseMessage("late");
        assertThat(outer.isReplay()).isFalse();
    }

    @Test
    void aFutureOrAMonoIsKnownOnceItHasItsValue() {
        CompletableFuture<String> gate = new CompletableFuture<>();
        TrackedCall<CompletableFuture<String>> future = TrackedCall.of(() -> payments.future(key, () -> gate));
        assertThatIllegalStateException().isThrownBy(future::isReplay);
        CompletableFuture<Boolean> replayed = future.result().thenApply(value -> future.isReplay());
        gate.complete("paid");
        assertThat(replayed.join()).isFalse();

        TrackedCall<Mono<String>> mono = TrackedCall.of(() -> payments.mono(key, () -> "paid"));
        assertThatIllegalStateException().isThrownBy(mono::isReplay);
        assertThat(mono.result()
                        .map(value -> mono.isReplay())
                        .repeat(1)
                        .collectList()
                        .block())
                .containsExactly(false, true);
    }

    @Test
    void aRetryAfterAFailureIsTheOneThatCounts() {
        TrackedCall<String> call = TrackedCall.of(() -> {
            assertThat(catchThrowable(
                            () -> pay("method", key, () -> List.<String>of().get(0))))
                    .isNotNull();
            Background.onAnotherThread(() -> pay("method", key, () -> "elsewhere"));
            return pay("method", key, () -> "here");
        });

        assertThat(call.isReplay()).isTrue();
    }

    @Test
    void aCallThatItDidNotSeeIsAnErrorAndLaterCallsOnTheThreadAreNotItsOwn() {
        TrackedCall<String> call =
                TrackedCall.of(() -> Background.onAnotherThread(() -> pay("method", key, () -> "a")));
        pay("method", key, () -> "b");

        assertThatIllegalStateException().isThrownBy(call::isReplay).withMessageContaining("on the thread");
    }
}
