package io.lockonce.integrations;

import static io.lockonce.idempotent.OnDuplicate.REJECT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.lockonce.idempotent.IdempotencyException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentSubmit;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.idempotent.IdempotentVersion;
import io.lockonce.idempotent.StateMachine;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.spring.DistributedLock;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.context.MessageSource;
import org.springframework.context.annotation.Bean;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.context.support.StaticMessageSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** The texts that end users read, in an application with a {@code MessageSource} of its own. */
class UserMessageTest {

    @AutoClose
    private static final App APP = App.of(Texts.class, Orders.class, Api.class)
            .with(Library.MVC, Library.LOCKS)
            .set("lockonce.lock.backend=local", "shop.text=From a property")
            .start();

    private final String key = Runs.newKey();
    private final Orders orders = APP.bean(Orders.class);

    static class Texts {
        @Bean
        MessageSource messageSource() {
            StaticMessageSource texts = new StaticMessageSource();
            texts.setUseCodeAsDefaultMessage(true);
            texts.addMessage("repeat.submit.message", Locale.ENGLISH, "Not twice");
            texts.addMessage("repeat.submit.message", Locale.GERMAN, "Nicht zweimal");
            texts.addMessage("lockonce.idempotent.key-reused", Locale.ENGLISH, "Our conflict");
            texts.addMessage("lockonce.idempotent.version-conflict", Locale.ENGLISH, "Had {0}, is {1}");
            return texts;
        }

        @Bean
        StateMachine<Integer> parcel(JdbcTemplate jdbc) {
            jdbc.execute("CREATE TABLE parcel (id INT PRIMARY KEY, status INT, version INT) AS VALUES (1, 10, 3)");
            return StateMachine.builder("parcel", Integer.class)
                    .table("parcel")
                    .allow(10, 20)
                    .allow(20, 30)
                    .build();
        }
    }

    static class Orders {
        @Idempotent(name = "plain", key = "#key", onDuplicate = REJECT, message = "It's {not} 100% new")
        void plain(String key, int cents) {}

        @Idempotent(name = "missing", key = "#key", onDuplicate = REJECT, message = "{no.such.code}")
        void missing(String key) {}

        @Idempotent(name = "outer", key = "#key", payload = "#key", message = "Outer")
        @DistributedLock(name = "outer", key = "#key", message = "Outer")
        void outer(String key, Runnable work) {
            work.run();
        }

        @DistributedLock(key = "#key", waitTime = "0", message = "${shop.text}")
        void locked(String key) {}

        @DistributedLock(key = "#key", waitTime = "0", message = "repeat.submit.message")
        Mono<String> lockedMono(String key) {
            return Mono.just(key);
        }

        @IdempotentTransition(machine = "parcel", id = "1", to = "30", message = "Ship it first")
        void deliver() {}

        @IdempotentVersion(table = "parcel", id = "1", expected = "2")
        void edit() {}

        @IdempotentVersion(table = "parcel", id = "1", expected = "2", message = "Reload")
        void editAgain() {}
    }

    @RestController
    static class Api {
        @PostMapping("/submit/{key}")
        @IdempotentSubmit(
                name = "submit",
                window = "1h",
                anonymous = true,
                onDuplicate = REJECT,
                message = "{repeat.submit.message}")
        String submit(@PathVariable String key) {
            return "ok";
        }

        @PostMapping("/later/{key}")
        @Idempotent(
                name = "later",
                key = "#key",
                transactional = false,
                onDuplicate = REJECT,
                message = "{repeat.submit.message}")
        CompletableFuture<String> later(@PathVariable String key) {
            return CompletableFuture.completedFuture("ok");
        }

        @ExceptionHandler
        String any(Exception e) {
            return e.getMessage();
        }
    }

    private static String textOf(ThrowingCallable call) {
        return Background.onAnotherThread(() -> {
            LocaleContextHolder.setLocale(Locale.ENGLISH);
            return catchThrowable(call).getLocalizedMessage();
        });
    }

    @Test
    void aCatchAllSendsTheAnnotationsMessageInTheRequestsLanguage() {
        for (String path : new String[] {"/submit/" + key, "/later/" + key}) {
            assertThat(Stream.of("en", "en", "de", "zh")
                            .map(language -> APP.post(path, "", "Accept-Language", language)
                                    .body()))
                    .containsExactly("ok", "Not twice", "Nicht zweimal", "该请求已提交，请勿重复提交。");
        }
    }

    @Test
    void aSentenceIsLeftAsItIsAndStandsOnlyForDuplicates() {
        orders.plain(key, 1);
        orders.missing(key);

        assertThat(textOf(() -> orders.plain(key, 1))).isEqualTo("It's {not} 100% new");
        assertThat(textOf(() -> orders.plain(key, 2))).isEqualTo("Our conflict");
        assertThat(textOf(() -> orders.missing(key))).contains("do not send it twice");
    }

    @Test
    void locksAndRowsHaveMessagesToo() {
        try (LockHandle held = APP.bean(LockTemplate.class).acquire(LockRequest.of(key))) {
            assertThat(textOf(() -> orders.locked(key))).isEqualTo("From a property");
            LockException timeout = (LockException) Background.onAnotherThread(
                    () -> catchThrowable(() -> orders.lockedMono(key).block()));
            assertThat(timeout.getLocalizedMessage(Locale.GERMAN)).isEqualTo("Nicht zweimal");
        }
        assertThat(textOf(orders::deliver)).isEqualTo("Ship it first");
        assertThat(textOf(orders::edit)).isEqualTo("Had 2, is 3");
        assertThat(textOf(orders::editAgain)).isEqualTo("Reload");
    }

    @Test
    void aNestedCallsRefusalDoesNotGetTheOuterMessage() {
        IdempotencyRequest request = IdempotencyRequest.ofKey("inner", key).onDuplicate(REJECT);
        Runnable inner = () -> APP.template().execute(request, String.class, () -> "done");
        inner.run();
        LockTemplate locks = APP.bean(LockTemplate.class);

        assertThat(textOf(() -> orders.outer(key, inner))).contains("do not send it twice");
        try (LockHandle held = locks.acquire(LockRequest.of(key))) {
            assertThat(textOf(() -> orders.outer(
                            key, () -> locks.acquire(LockRequest.of(key).waitTime(Duration.ZERO)))))
                    .contains("Another request");
        }
    }

    @Test
    void everyCauseHasATextInBothLanguagesAndLogsKeepTheDetail() {
        for (LockException.Reason reason : LockException.Reason.values()) {
            LockException e = new LockException(reason, "secret", "secret", null);
            assertTexts(e, e.getLocalizedMessage(Locale.FRENCH), e.getLocalizedMessage(Locale.CHINA));
            e.showTo(Locale.ENGLISH, true);
            assertHidden(e);
        }
        for (IdempotencyException.Reason reason : IdempotencyException.Reason.values()) {
            IdempotencyException e = new IdempotencyException(reason, "secret", null);
            assertTexts(e, e.getLocalizedMessage(Locale.FRENCH), e.getLocalizedMessage(Locale.CHINA));
            e.showTo(Locale.ENGLISH, true);
            assertHidden(e);
        }
    }

    private static void assertTexts(Throwable e, String english, String chinese) {
        assertThat(english).matches("[ -~]+");
        assertThat(chinese).endsWith("。");
        assertThat(e).hasMessage("secret").hasToString(e.getClass().getName() + ": secret");
    }

    private static void assertHidden(Throwable e) {
        StringWriter trace = new StringWriter();
        e.printStackTrace(new PrintWriter(trace));
        assertThat(e).hasMessageNotContaining("secret");
        assertThat(trace.toString()).startsWith(e.getClass().getName() + ": secret");
        // For loggers that print getMessage() in place of toString().
        assertThat(e.getSuppressed()[0]).hasMessage("secret");
    }
}
