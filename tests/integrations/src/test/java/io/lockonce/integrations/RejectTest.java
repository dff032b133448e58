package io.lockonce.integrations;

import static io.lockonce.idempotent.UnknownOutcome.REJECT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Named.named;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.CallerResolver;
import io.lockonce.idempotent.FailureDetector;
import io.lockonce.idempotent.IdempotencyOutcomeUnknownException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentSubmit;
import io.lockonce.idempotent.IdempotentToken;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.ReactiveCallerResolver;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.ResourceAccessException;
import reactor.core.publisher.Mono;

/** Under {@code REJECT}, a failure leaves the outcome unknown, unless {@code retryFor} says that it is safe. */
class RejectTest {

    @AutoClose
    private static final App APP =
            App.of(Provider.class, Api.class).with(Library.MVC).start();

    private final String key = Runs.newKey();
    private final Provider provider = APP.bean(Provider.class);

    /** With no wait, a key that was left to its lease would be reported as in progress. */
    private final IdempotencyRequest request = IdempotencyRequest.ofKey("charge", key)
            .transactional(false)
            .onUnknownOutcome(REJECT)
            .waitTime(Duration.ZERO);

    /** What the other side does with the money that it has been asked for. */
    interface Answer {
        String get() throws IOException;
    }

    static class Provider {
        @Bean
        static CallerResolver callers() {
            return () -> new Caller(null, "ann");
        }

        @Bean
        static ReactiveCallerResolver reactiveCallers() {
            return () -> Mono.just(new Caller(null, "ann"));
        }

        @Bean
        static FailureDetector failures() {
            return "detected"::equals;
        }

        @Idempotent(
                name = "charge",
                key = "#key",
                payload = "#key",
                waitTime = "0",
                failureWhen = "#result == 'matched'",
                transactional = false,
                onUnknownOutcome = REJECT)
        String charge(String key, Answer answer) throws IOException {
            return ask(key, answer);
        }

        @Idempotent(
                name = "charge-later",
                key = "#key",
                waitTime = "0",
                transactional = false,
                onUnknownOutcome = REJECT)
        CompletableFuture<String> chargeLater(String key) {
            Runs.next(key);
            return CompletableFuture.failedFuture(new SocketTimeoutException());
        }

        @Idempotent(
                name = "charge-reactively",
                key = "#key",
                waitTime = "0",
                transactional = false,
                onUnknownOutcome = REJECT)
        Mono<String> chargeReactively(String key) {
            Runs.next(key);
            return Mono.error(new IllegalStateException("timed out"));
        }

        @Idempotent(
                name = "by-key",
                key = "#key",
                payload = "#key",
                waitTime = "0",
                transactional = false,
                onUnknownOutcome = REJECT,
                retryFor = SocketException.class)
        String byKey(String key, Answer answer) throws IOException {
            return ask(key, answer);
        }

        @IdempotentToken(
                name = "by-token",
                token = "#key",
                payload = "#key",
                waitTime = "0",
                transactional = false,
                onUnknownOutcome = REJECT,
                retryFor = SocketException.class)
        String byToken(String key, Answer answer) throws IOException {
            return ask(key, answer);
        }

        @IdempotentSubmit(
                name = "by-submit",
                window = "10m",
                payload = "#key",
                waitTime = "0",
                transactional = false,
                onUnknownOutcome = REJECT,
                retryFor = SocketException.class)
        String bySubmit(String key, Answer answer) throws IOException {
            return ask(key, answer);
        }
    }

    @RestController
    static class Api {
        @PostMapping("/charge/{key}")
        @Idempotent(name = "post-charge", waitTime = "0", transactional = false, onUnknownOutcome = REJECT)
        ResponseEntity<String> charge(@PathVariable String key, @RequestParam int status) {
            return ResponseEntity.status(status).body(Runs.result(key));
        }
    }

    static class RetryForAlone {
        @Idempotent(name = "charge", key = "#key", transactional = false, retryFor = ConnectException.class)
        void charge(String key) {}
    }

    enum Declaration {
        KEY,
        TOKEN,
        SUBMIT,
        TEMPLATE
    }

    static Stream<Named<Answer>> exceptions() {
        return Stream.of(
                named("checked", throwing(new SocketTimeoutException("Read timed out"))),
                named("unchecked", () -> {
                    throw new ResourceAccessException("I/O error", new SocketTimeoutException("Read timed out"));
                }),
                named("an error", () -> {
                    throw new NoClassDefFoundError("Receipt");
                }));
    }

    @ParameterizedTest
    @MethodSource("exceptions")
    void anExceptionLeavesTheOutcomeUnknown(Answer failure) {
        assertThatThrownBy(() -> provider.charge(key, failure));

        assertUnknown(() -> provider.charge(key, () -> "paid"));
        assertThat(APP.template().lookUp(request)).isEqualTo(KeyState.OUTCOME_UNKNOWN);
    }

    @ParameterizedTest
    @ValueSource(strings = {"matched", "detected"})
    void aReturnedFailureLeavesTheOutcomeUnknown(String failure) throws IOException {
        assertThat(provider.charge(key, () -> failure)).isEqualTo(failure);

        assertUnknown(() -> provider.charge(key, () -> "paid"));
    }

    @ParameterizedTest
    @ValueSource(ints = {500, 504})
    void aReturnedServerErrorLeavesTheOutcomeUnknown(int status) {
        String path = "/charge/" + key + "?status=" + status;
        assertThat(APP.post(path, "", "Idempotency-Key", key).statusCode()).isEqualTo(status);

        HttpResponse<String> retry = APP.post(path, "", "Idempotency-Key", key);

        assertThat(retry.statusCode()).isEqualTo(409);
        assertThat(retry.headers().firstValue("Retry-After")).isEmpty();
        assertThat(Runs.of(key)).isOne();
    }

    @Test
    void aFailedFutureLeavesTheOutcomeUnknown() {
        assertThatThrownBy(provider.chargeLater(key)::join).hasCauseInstanceOf(SocketTimeoutException.class);

        assertThatThrownBy(provider.chargeLater(key)::join)
                .hasCauseInstanceOf(IdempotencyOutcomeUnknownException.class);
        assertThat(Runs.of(key)).isOne();
    }

    @Test
    void anErrorSignalLeavesTheOutcomeUnknown() {
        assertThatThrownBy(provider.chargeReactively(key)::block).hasMessage("timed out");

        assertUnknown(provider.chargeReactively(key)::block);
    }

    @Test
    void aCallersLaterRollbackLeavesTheOutcomeUnknown() {
        APP.transaction().executeWithoutResult(transaction -> {
            APP.template().execute(request, String.class, () -> Runs.result(key));
            transaction.setRollbackOnly();
        });

        assertUnknown(() -> APP.template().execute(request, String.class, () -> Runs.result(key)));
    }

    @Test
    void aFailedCallRunsAgainOnlyOnceItsKeyIsForgotten() throws IOException {
        assertThatIOException().isThrownBy(() -> provider.charge(key, throwing(new SocketTimeoutException())));

        assertThat(APP.template().forget(request)).isTrue();

        assertThat(provider.charge(key, () -> "paid")).isEqualTo("paid");
    }

    @ParameterizedTest
    @EnumSource
    void onlyAListedExceptionOrItsSubclassCanBeRetried(Declaration declaration) {
        String id = declaration == Declaration.TOKEN ? APP.template().issueToken("by-token") : key;

        for (IOException failure :
                List.of(new SocketException(), new ConnectException(), new SocketTimeoutException())) {
            assertThatThrownBy(() -> call(declaration, id, throwing(failure))).isSameAs(failure);
        }

        assertThatThrownBy(() -> call(declaration, id, () -> "paid"))
                .isInstanceOf(IdempotencyOutcomeUnknownException.class);
        assertThat(Runs.of(id)).isEqualTo(3);
    }

    @Test
    void aListedExceptionDoesNotCountAsTheCauseOfAnother() {
        assertThatIOException()
                .isThrownBy(() -> provider.byKey(key, throwing(new IOException(new ConnectException()))));

        assertUnknown(() -> provider.byKey(key, () -> "paid"));
    }

    @Test
    void retryForWithoutRejectFailsStartUp() {
        assertThat(Causes.ofRefusal(App.of(RetryForAlone.class))).contains("retryFor", "REJECT");
    }

    private String call(Declaration declaration, String id, Answer answer) throws IOException {
        return switch (declaration) {
            case KEY -> provider.byKey(id, answer);
            case TOKEN -> provider.byToken(id, answer);
            case SUBMIT -> provider.bySubmit(id, answer);
            case TEMPLATE ->
                APP.template().execute(request.retryFor(SocketException.class), String.class, () -> ask(id, answer));
        };
    }

    private void assertUnknown(Callable<?> retry) {
        assertThatThrownBy(retry::call).isInstanceOf(IdempotencyOutcomeUnknownException.class);
        assertThat(Runs.of(key)).isOne();
    }

    private static String ask(String key, Answer answer) throws IOException {
        Runs.next(key);
        return answer.get();
    }

    private static Answer throwing(IOException failure) {
        return () -> {
            throw failure;
        };
    }
}
