package io.lockonce.integrations;

import static io.lockonce.idempotent.OnDuplicate.REJECT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.lockonce.idempotent.IdempotencyConflictException;
import io.lockonce.idempotent.IdempotencyDuplicateException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyResultUnavailableException;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentSubmit;
import io.lockonce.idempotent.IdempotentToken;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** {@code onDuplicate = REJECT}. Each method may wait for an hour, so a duplicate that waits fails its test. */
class DuplicateRejectionTest {

    @AutoClose
    private static final App APP =
            App.of(Orders.class, Api.class).with(Library.MVC).start();

    private static final Map<String, Runnable> DURING = new ConcurrentHashMap<>();

    @AutoClose
    private final Background background = new Background();

    private final String key = Runs.newKey();
    private final Orders orders = APP.bean(Orders.class);

    private static String work(String key) {
        String result = Runs.result(key);
        DURING.getOrDefault(key, () -> {}).run();
        return result;
    }

    static class Orders {
        @Idempotent(name = "key", key = "#key", waitTime = "1h", onDuplicate = REJECT)
        Stream<String> byKey(String key, int cents) {
            return Stream.of(work(key));
        }

        @Idempotent(name = "leased", key = "#key", waitTime = "1h", transactional = false, onDuplicate = REJECT)
        Thread leased(String key) {
            return new Thread(work(key));
        }

        @Idempotent(name = "future", key = "#key", waitTime = "1h", transactional = false, onDuplicate = REJECT)
        CompletableFuture<String> future(String key) {
            return CompletableFuture.completedFuture(work(key));
        }

        @Idempotent(name = "mono", key = "#key", waitTime = "1h", transactional = false, onDuplicate = REJECT)
        Mono<String> mono(String key) {
            return Mono.fromCallable(() -> work(key));
        }

        @IdempotentSubmit(name = "submit", window = "1h", waitTime = "1h", anonymous = true, onDuplicate = REJECT)
        void submit(String key) {
            work(key);
        }

        @IdempotentSubmit(name = "saving", window = "1h", waitTime = "1h", anonymous = true, onDuplicate = REJECT)
        @Transactional
        void submitInTransaction(String key) {
            work(key);
        }

        @IdempotentToken(name = "token", token = "#token", waitTime = "1h", anonymous = true, onDuplicate = REJECT)
        void redeem(String token, String key) {
            work(key);
        }
    }

    @RestController
    static class Api {
        @PostMapping("/vote/{key}")
        @IdempotentSubmit(name = "vote", window = "1h", waitTime = "1h", anonymous = true, onDuplicate = REJECT)
        @Transactional
        void vote(@PathVariable String key) {
            work(key);
        }

        @PostMapping("/export/{key}")
        @IdempotentSubmit(name = "export", window = "1h", waitTime = "1h", anonymous = true, onDuplicate = REJECT)
        void export(@PathVariable String key, HttpServletResponse response) throws IOException {
            String result = work(key);
            response.setStatus(result.equals("run 1") ? 503 : 200);
            response.getWriter().write(result);
        }
    }

    private Runnable call(String kind) {
        String token = APP.template().issueToken("token");
        return switch (kind) {
            case "key" -> () -> orders.byKey(key, 1);
            case "leased" -> () -> orders.leased(key);
            case "future" -> () -> orders.future(key).join();
            case "mono" -> () -> orders.mono(key).block();
            case "submit" -> () -> orders.submit(key);
            case "submit in a transaction" -> () -> orders.submitInTransaction(key);
            default -> () -> orders.redeem(token, key);
        };
    }

    private static void assertRejected(Runnable call, boolean completed) {
        Throwable thrown = Background.onAnotherThread(() -> catchThrowable(call::run));
        assertThat(NestedExceptionUtils.getMostSpecificCause(thrown))
                .isInstanceOfSatisfying(
                        IdempotencyDuplicateException.class,
                        e -> assertThat(e.firstCallCompleted()).isEqualTo(completed));
    }

    @ParameterizedTest
    @ValueSource(strings = {"key", "leased", "future", "mono", "submit", "submit in a transaction", "token"})
    void aDuplicateIsRejectedWhileTheFirstCallRunsAndAfterIt(String kind) {
        Runnable call = call(kind);
        DURING.put(key, background::pause);
        CompletableFuture<Throwable> first = background.start(() -> catchThrowable(call::run));
        background.awaitPaused(1);

        assertRejected(call, false);
        background.open();
        assertThat(first.join()).isNull();
        assertRejected(call, true);
        assertThat(Runs.of(key)).isOne();
    }

    @ParameterizedTest
    @ValueSource(strings = {"key", "leased", "mono", "submit", "submit in a transaction", "token"})
    void ofManyAtOnceExactlyOneRuns(String kind) {
        Runnable call = call(kind);
        Supplier<Throwable> racer = () -> {
            background.pause();
            return catchThrowable(call::run);
        };
        List<CompletableFuture<Throwable>> calls =
                Stream.generate(() -> background.start(racer)).limit(8).toList();
        background.awaitPaused(calls.size());
        background.open();

        assertThat(calls.stream().map(CompletableFuture::join))
                .filteredOn(thrown -> !(thrown instanceof IdempotencyDuplicateException))
                .containsExactly((Throwable) null);
        assertThat(Runs.of(key)).isOne();
    }

    @Test
    void anotherVisitorsEqualFormIsNoDuplicateOfAnOpenTransaction() {
        DURING.put(key, background::pause);
        CompletableFuture<HttpResponse<String>> first =
                background.start(() -> APP.post("/vote/" + key, "", "Authorization", "Bearer ann"));
        background.awaitPaused(1);
        DURING.remove(key);
        assertThat(APP.post("/vote/" + key, "", "Authorization", "Bearer ann").statusCode())
                .isEqualTo(409);

        CompletableFuture<HttpResponse<String>> other =
                background.start(() -> APP.post("/vote/" + key, "", "Authorization", "Bearer bob"));
        Background.eventually().until(() -> other.isDone() || isAnyDuplicateWaiting());
        background.open();

        assertThat(List.of(first.join().statusCode(), other.join().statusCode()))
                .containsOnly(200);
        assertThat(Runs.of(key)).isEqualTo(2);
    }

    private static boolean isAnyDuplicateWaiting() {
        return Thread.getAllStackTraces().values().stream()
                .anyMatch(stack -> stack.length > 0
                        && stack[0].getMethodName().startsWith("sleep")
                        && Stream.of(stack)
                                .anyMatch(frame -> frame.getClassName().endsWith(".DuplicateWaiter")));
    }

    @Test
    void aFailedCallCanBeRepeatedAndAnotherPayloadIsStillAConflict() {
        DURING.put(key, () -> {
            DURING.remove(key);
            throw new IllegalStateException("declined");
        });

        assertThatThrownBy(() -> orders.byKey(key, 1)).hasMessage("declined");
        assertThat(orders.byKey(key, 1)).containsExactly("run 2");
        assertThatThrownBy(() -> orders.byKey(key, 2)).isInstanceOf(IdempotencyConflictException.class);
    }

    @Test
    void recordsOfEitherModeStopTheOthersDuplicates() {
        IdempotencyRequest replaying = IdempotencyRequest.ofKey("replaying", key);
        IdempotencyRequest rejecting = IdempotencyRequest.ofKey("rejecting", key);
        APP.template().execute(replaying, String.class, () -> work(key));
        APP.template().execute(rejecting.onDuplicate(REJECT), String.class, () -> work(key));

        assertRejected(
                () -> APP.template().execute(replaying.onDuplicate(REJECT), String.class, () -> work(key)), true);
        assertThatThrownBy(() -> APP.template().execute(rejecting, String.class, () -> work(key)))
                .isInstanceOf(IdempotencyResultUnavailableException.class)
                .hasMessageContaining("rejected duplicates");
        assertThat(Runs.of(key)).isEqualTo(2);
    }

    @Test
    void aHandlerMayWriteItsOwnResponseAndItsDuplicateIsA409() {
        assertThat(APP.post("/export/" + key, "").statusCode()).isEqualTo(503);
        assertThat(APP.post("/export/" + key, "").body()).isEqualTo("run 2");

        HttpResponse<String> duplicate = APP.post("/export/" + key, "");
        assertThat(duplicate.statusCode()).isEqualTo(409);
        assertThat(duplicate.body()).contains("urn:lockonce:idempotent:duplicate");
        assertThat(duplicate.headers().firstValue("Retry-After")).isEmpty();
        assertThat(Runs.of(key)).isEqualTo(2);
    }
}
