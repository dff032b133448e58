package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Named.named;

import io.lockonce.idempotent.IdempotencyResultUnavailableException;
import io.lockonce.idempotent.Idempotent;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketException;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** What counts as a failed call: it leaves no row and no record, and its retry runs. */
class FailureTest {

    @AutoClose
    private static final App APP = App.of(Invoices.class, Wallet.class, Checkout.class, Api.class, ReactiveApi.class)
            .with(Library.MVC)
            .start();

    @AutoClose
    private static final App WEBFLUX =
            App.of(ReactiveApi.class).with(Library.WEBFLUX).start();

    private final String key = Runs.newKey();

    interface Operation {
        String call(Invoices invoices, String key) throws Exception;
    }

    @SuppressWarnings("serial")
    static class InsufficientFunds extends RuntimeException {}

    /** Each method writes a row, and throws a checked exception the first time. */
    static class Invoices {
        @Autowired
        private Effects effects;

        @Transactional
        @Idempotent(name = "send", key = "#key")
        String send(String key) throws IOException {
            return failOnce(key);
        }

        @Transactional
        @Idempotent(name = "send-leased", key = "#key", transactional = false)
        String sendLeased(String key) throws IOException {
            return failOnce(key);
        }

        @jakarta.transaction.Transactional
        @Idempotent(name = "send-jakarta", key = "#key")
        String sendJakarta(String key) throws IOException {
            return failOnce(key);
        }

        @Transactional(noRollbackFor = SocketException.class)
        @Idempotent(name = "send-or-keep", key = "#key", payload = "#key")
        String sendOrKeep(String key, IOException failure) throws IOException {
            effects.add(key);
            throw failure;
        }

        private String failOnce(String key) throws IOException {
            effects.add(key);
            if (Runs.next(key) == 1) {
                throw new IOException("The disk is full");
            }
            return "sent";
        }
    }

    static class Wallet {
        @Autowired
        private Effects effects;

        @Transactional
        void withdrawFunds(String key) {
            effects.add(key);
            if (Runs.next(key) == 1) {
                throw new InsufficientFunds();
            }
        }
    }

    /** Has no transaction of its own, and so could catch the wallet's exception before it was idempotent. */
    static class Checkout {
        @Autowired
        private Wallet wallet;

        @Idempotent(name = "check-out", key = "#key")
        String checkOut(String key) {
            try {
                wallet.withdrawFunds(key);
                return "paid";
            } catch (InsufficientFunds e) {
                return "to be paid on delivery";
            }
        }
    }

    @RestController
    static class Api {
        @Autowired
        private Effects effects;

        @Autowired
        private Wallet wallet;

        @PostMapping("/entity/{key}")
        @Idempotent(name = "entity", key = "#key")
        ResponseEntity<String> entity(@PathVariable String key, @RequestParam int status) {
            effects.add(key);
            return firstThenNotFound(key, status);
        }

        @PostMapping("/problem/{key}")
        @Idempotent(name = "problem", key = "#key")
        ProblemDetail problem(@PathVariable String key, @RequestParam int status) {
            return ProblemDetail.forStatus(firstThenNotFound(key, status).getStatusCode());
        }

        @PostMapping("/pay/{key}")
        @Idempotent(name = "pay", key = "#key")
        ResponseEntity<String> pay(@PathVariable String key, @RequestParam int status) {
            effects.add(key);
            try {
                wallet.withdrawFunds(key);
                return ResponseEntity.ok("paid");
            } catch (InsufficientFunds e) {
                return ResponseEntity.status(status).body("not paid");
            }
        }

        @ExceptionHandler
        ResponseEntity<String> explain(RuntimeException e) {
            return ResponseEntity.internalServerError().body(e.getMessage());
        }
    }

    @RestController
    static class ReactiveApi {
        @PostMapping("/mono/{key}")
        @Idempotent(name = "mono", key = "#key", transactional = false)
        Mono<ResponseEntity<String>> mono(@PathVariable String key, @RequestParam int status) {
            return Mono.just(firstThenNotFound(key, status));
        }
    }

    static class Unsynchronized {
        @Autowired
        private Effects effects;

        @Bean
        static JdbcTransactionManager transactionManager(DataSource database) {
            JdbcTransactionManager manager = new JdbcTransactionManager(database);
            manager.setTransactionSynchronization(JdbcTransactionManager.SYNCHRONIZATION_NEVER);
            return manager;
        }

        @Idempotent(name = "book", key = "#key", transactional = false)
        String book(String key) {
            effects.add(key);
            return Runs.result(key);
        }
    }

    static class Batch {
        @Transactional
        void failAfter(Runnable work) {
            work.run();
            throw new IllegalStateException("A later step failed");
        }
    }

    static Stream<Named<Operation>> transactionalMethods() {
        return Stream.of(
                named("in the transaction", Invoices::send),
                named("under a lease", Invoices::sendLeased),
                named("Jakarta's annotation", Invoices::sendJakarta));
    }

    @ParameterizedTest
    @MethodSource("transactionalMethods")
    void aCheckedExceptionRollsBackAndCanBeRetried(Operation operation) throws Exception {
        Invoices invoices = APP.bean(Invoices.class);
        assertThatIOException().isThrownBy(() -> operation.call(invoices, key));

        assertThat(APP.effects().count(key)).isZero();
        assertThat(operation.call(invoices, key)).isEqualTo("sent");
        assertThat(APP.effects().count(key)).isOne();
    }

    @Test
    void onlyAnExceptionInNoRollbackForCommitsAndUsesTheKeyUp() {
        Invoices invoices = APP.bean(Invoices.class);
        assertThatIOException().isThrownBy(() -> invoices.sendOrKeep(key, new IOException()));
        assertThat(APP.effects().count(key)).isZero();

        assertThatIOException().isThrownBy(() -> invoices.sendOrKeep(key, new ConnectException()));

        assertThatThrownBy(() -> invoices.sendOrKeep(key, new IOException()))
                .isInstanceOf(IdempotencyResultUnavailableException.class);
        assertThat(APP.effects().count(key)).isOne();
    }

    @ParameterizedTest
    @ValueSource(ints = {408, 409, 423, 425, 429})
    void aStatusThatInvitesARetryIsAFailure(int status) {
        assertOnlyNotFoundIsReplayed(APP, "/entity/", status);
        assertThat(APP.effects().count(key)).isOne();
    }

    @Test
    void aProblemDetailThatInvitesARetryIsAFailure() {
        assertOnlyNotFoundIsReplayed(APP, "/problem/", 429);
    }

    @ParameterizedTest
    @EnumSource(names = {"MVC", "WEBFLUX"})
    void anAsynchronousStatusThatInvitesARetryIsAFailure(Library web) {
        assertOnlyNotFoundIsReplayed(web == Library.MVC ? APP : WEBFLUX, "/mono/", 429);
    }

    @ParameterizedTest
    @ValueSource(ints = {400, 402})
    void aHandlerCanAnswerAServicesExceptionWithAClientError(int status) {
        String path = "/pay/" + key + "?status=" + status;

        HttpResponse<String> refused = APP.post(path, "");

        assertThat(refused.statusCode()).isEqualTo(status);
        assertThat(refused.body()).isEqualTo("not paid");
        assertThat(APP.effects().count(key)).isZero();
        assertThat(APP.post(path, "").body()).isEqualTo("paid");
    }

    @Test
    void aHandlersSuccessAfterAServicesRollbackIsAnErrorThatNamesCauseAndCure() {
        HttpResponse<String> response = APP.post("/pay/" + key + "?status=200", "");

        assertThat(response.statusCode()).isEqualTo(500);
        assertThat(response.body()).contains("noRollbackFor").containsAnyOf("withdrawFunds", "InsufficientFunds");
        assertThat(APP.effects().count(key)).isZero();
    }

    @Test
    void aSuccessAfterAServicesRollbackIsAnErrorThatNamesCauseAndCure() {
        Checkout checkout = APP.bean(Checkout.class);

        assertThatThrownBy(() -> checkout.checkOut(key))
                .message()
                .contains("noRollbackFor")
                .containsAnyOf("withdrawFunds", "InsufficientFunds");

        assertThat(APP.effects().count(key)).isZero();
        assertThat(checkout.checkOut(key)).isEqualTo("paid");
    }

    @ParameterizedTest
    @CsvSource({"jdbc, true", "jdbc, false", "local, true"})
    void aLeasedCallFollowsTheRollbackOfAManagerThatNeverSynchronizes(String store, boolean annotatedCaller) {
        try (App app = App.of(Unsynchronized.class, Batch.class)
                .set("lockonce.idempotent.store=" + store)
                .start()) {
            Unsynchronized bookings = app.bean(Unsynchronized.class);
            if (annotatedCaller) {
                assertThatThrownBy(() -> app.bean(Batch.class).failAfter(() -> bookings.book(key)))
                        .hasMessage("A later step failed");
            } else {
                app.transaction().executeWithoutResult(transaction -> {
                    bookings.book(key);
                    transaction.setRollbackOnly();
                });
            }
            assertThat(app.effects().count(key)).isZero();

            String retried = app.transaction().execute(transaction -> bookings.book(key));

            assertThat(retried).isEqualTo("run 2");
            assertThat(bookings.book(key)).isEqualTo("run 2");
            assertThat(app.effects().count(key)).isOne();
        }
    }

    private void assertOnlyNotFoundIsReplayed(App app, String route, int status) {
        List<Integer> statuses = IntStream.range(0, 3)
                .mapToObj(
                        each -> app.post(route + key + "?status=" + status, "").statusCode())
                .toList();

        assertThat(statuses).containsExactly(status, 404, 404);
        assertThat(Runs.of(key)).isEqualTo(2);
    }

    private static ResponseEntity<String> firstThenNotFound(String key, int status) {
        return Runs.next(key) == 1
                ? ResponseEntity.status(status).header("Retry-After", "1").body("later")
                : ResponseEntity.status(404).body("gone");
    }
}
