package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.CallerResolver;
import io.lockonce.idempotent.IdempotencyConflictException;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentSubmit;
import jakarta.servlet.http.HttpSession;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.http.RequestEntity;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** An application whose resolver knows the tenant, and leaves users to its own code. */
class UnknownUserTest {

    @AutoClose
    private static final App APP =
            App.of(Api.class, Forms.class, Receipts.class).with(Library.MVC).start();

    private final String key = Runs.newKey();

    @EnableAsync
    static class Receipts {
        @Async
        @Idempotent(name = "print", key = "#key", transactional = false)
        public CompletableFuture<String> print(String key) {
            return CompletableFuture.completedFuture(Runs.result(key));
        }
    }

    @Test
    void credentialsFollowAnAsynchronousCall() {
        assertThat(APP.post("/print", key, "Authorization", "ann", "Cookie", "_ga=1")
                        .body())
                .isEqualTo("run 1");
        assertThat(APP.post("/print", key, "Authorization", "ann", "Cookie", "_ga=2")
                        .body())
                .isEqualTo("run 1");
        assertThat(APP.post("/print", key, "Authorization", "bob").statusCode()).isEqualTo(422);
    }

    @RestController
    static class Api {
        @Autowired
        private Receipts receipts;

        @PostMapping("/print")
        public CompletableFuture<String> print(@RequestBody String key) {
            return receipts.print(key);
        }

        @Bean
        static CallerResolver tenantOnly() {
            return () -> new Caller("acme", null);
        }

        @PostMapping("/sign-in")
        public void signIn(HttpSession session) {}

        @Idempotent(name = "pay", key = "#key")
        @PostMapping("/pay")
        public String pay(@RequestBody String key) {
            return Runs.result(key);
        }

        @IdempotentSubmit(name = "like", anonymous = true, window = "1m")
        @PostMapping("/like")
        public String like(@RequestBody String key) {
            return Runs.result(key);
        }
    }

    static class Forms {
        @IdempotentSubmit(name = "rename", anonymous = true, window = "1m", payload = "#name")
        public String rename(String name, Runnable tail) {
            String result = Runs.result(name);
            tail.run();
            return result;
        }

        @Transactional
        @IdempotentSubmit(name = "rename-row", anonymous = true, window = "1m")
        public String renameRow(String name) {
            return Runs.result(name);
        }

        @Idempotent(name = "forward", key = "#key")
        public void forward(String key, Object request) {}
    }

    @Test
    void sessionsTellUsersApart() {
        String ann = APP.post("/sign-in", "")
                .headers()
                .firstValue("Set-Cookie")
                .orElseThrow()
                .split(";", 2)[0];
        String bob = APP.post("/sign-in", "")
                .headers()
                .firstValue("Set-Cookie")
                .orElseThrow()
                .split(";", 2)[0];

        assertThat(APP.post("/pay", key, "Cookie", ann).body()).isEqualTo("run 1");
        assertThat(APP.post("/pay", key, "Cookie", ann).body()).isEqualTo("run 1");
        assertThat(APP.post("/pay", key, "Cookie", bob).statusCode()).isEqualTo(422);
    }

    @ParameterizedTest
    @ValueSource(strings = {"Cf-Access-Jwt-Assertion", "X-Forwarded-Email", "X-Forwarded-Client-Cert"})
    void soDoTheHeadersOfAProxyThatAuthenticates(String header) {
        assertThat(APP.post("/pay", key, header, "ann").body()).isEqualTo("run 1");
        assertThat(APP.post("/pay", key, header, "bob").statusCode()).isEqualTo(422);
    }

    @Test
    void anotherUsersEqualSubmitLetsNoDoubleSubmitThrough() {
        assertThat(Stream.of("ann", "bob", "ann", "bob")
                        .map(user ->
                                APP.post("/like", key, "Authorization", user).body()))
                .containsExactly("run 1", "run 2", "run 1", "run 2");
    }

    @Test
    void aChangeBackRunsEvenIfItsFirstRunHasNotEnded() {
        Forms forms = APP.bean(Forms.class);
        try (Background background = new Background()) {
            background.start(() -> forms.rename(key, background::pause));
            background.awaitPaused(1);
            forms.rename(key + "b", () -> {});
            CompletableFuture<String> back = background.start(() -> forms.rename(key, () -> {}));
            background.awaitStandstill();
            background.open();

            assertThat(back.join()).isEqualTo("run 2");
        }
    }

    @Test
    void soDoesOneInsideTheSameTransaction() {
        Forms forms = APP.bean(Forms.class);
        List<String> results = APP.transaction()
                .execute(status -> Stream.of(key, key + "b", key, key)
                        .map(forms::renameRow)
                        .toList());

        assertThat(results).containsExactly("run 1", "run 1", "run 2", "run 2");
    }

    @Test
    void anEntityThatAServiceTakesIsComparedWithItsUrl() {
        Forms forms = APP.bean(Forms.class);
        forms.forward(key, RequestEntity.post("/accounts/{id}", 1).body("5"));
        forms.forward(key, RequestEntity.post("/accounts/{id}", 1).body("5"));

        assertThatThrownBy(() -> forms.forward(
                        key, RequestEntity.post("/accounts/{id}", 2).body("5")))
                .isInstanceOf(IdempotencyConflictException.class);
    }
}
