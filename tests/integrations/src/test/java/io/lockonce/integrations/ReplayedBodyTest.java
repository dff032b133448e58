package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.idempotent.Idempotent;
import java.net.http.HttpResponse;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** The application's own JSON settings render a duplicate's body, as they did the first. */
class ReplayedBodyTest {

    @AutoClose
    private static final App APP = App.of(Api.class, Accounts.class)
            .with(Library.MVC)
            .set("spring.jackson.property-naming-strategy=SNAKE_CASE")
            .start();

    record R<T>(int code, T data) {}

    static class Account {
        private final String passwordHash = "$2a$10$secret";
        private final int run;

        Account(String key) {
            run = Runs.next(key);
        }

        public String getDisplayName() {
            return "run " + run;
        }
    }

    static class Accounts {
        @Idempotent(name = "open", key = "#key")
        public R<?> open(String key) {
            return new R<>(0, new Account(key));
        }
    }

    @RestController
    static class Api {
        @Autowired
        private Accounts accounts;

        @PostMapping("/service")
        public R<?> throughService(@RequestBody String key) {
            return accounts.open(key);
        }

        @Idempotent(name = "later", anonymous = true, transactional = false)
        @PostMapping("/later")
        public CompletableFuture<ResponseEntity<?>> later(@RequestBody String key) {
            return CompletableFuture.completedFuture(ResponseEntity.status(201).body(new Account(key)));
        }

        @Idempotent(name = "large", anonymous = true)
        @PostMapping("/large")
        public List<String> large(@RequestBody String key) {
            return Collections.nCopies(300_000, Runs.result(key));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"/service", "/later"})
    void anUndeclaredClassShowsNoMoreInAReplay(String path) {
        String key = Runs.newKey();
        HttpResponse<String> first = APP.post(path, key, "Idempotency-Key", key);
        HttpResponse<String> duplicate = APP.post(path, key, "Idempotency-Key", key);

        assertThat(first.body()).contains("\"display_name\":\"run 1\"").doesNotContain("secret");
        assertThat(duplicate.body()).isEqualTo(first.body());
        assertThat(duplicate.statusCode()).isEqualTo(first.statusCode());
    }

    @Test
    void aBodyOverTheLimitReachesTheFirstCallerWhole() {
        String key = Runs.newKey();

        assertThat(APP.post("/large", key, "Idempotency-Key", key).body()).hasSize(300_000 * "\"run 1\",".length() + 1);
        Runnable duplicate =
                () -> assertThat(APP.post("/large", key, "Idempotency-Key", key).body())
                        .contains("urn:lockonce:idempotent:result-unavailable");
        assertThat(Logs.of("io.lockonce.idempotent.internal.web", duplicate))
                .anyMatch(event -> event.getThrowableProxy() != null
                        && event.getThrowableProxy().getMessage().contains("too large"));
        assertThat(Runs.of(key)).isOne();
    }
}
