package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.CallerResolver;
import io.lockonce.idempotent.IdempotencyConflictException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.test.server.ChildProcess;
import java.io.ByteArrayInputStream;
import java.io.FilterInputStream;
import java.net.http.HttpResponse;
import java.util.AbstractMap;
import java.util.Collections;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.CookieValue;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.multipart.MultipartFile;

/** A request that the method could tell from the first one is never taken for its duplicate. */
class PayloadTest {

    @AutoClose
    private static final App APP =
            App.of(Api.class, Accounts.class).with(Library.MVC).start();

    private final String key = Runs.newKey();

    record Deposit(int amount) {
        record Command(int amount) {}
    }

    record Withdraw(int amount) {
        record Command(int amount) {}
    }

    record Envelope(Object command) {}

    @SuppressWarnings("serial")
    static class Price extends AbstractMap.SimpleEntry<String, Integer> {
        Price(String article, int cents) {
            super(article, cents);
        }
    }

    @SuppressWarnings("serial")
    static class Complaint extends Exception {
        Complaint(String text) {
            super(text);
        }
    }

    @SuppressWarnings("serial")
    static class Appointment extends Date {
        final String room;

        Appointment(String room) {
            super(0);
            this.room = room;
        }
    }

    static class Upload extends FilterInputStream {
        Upload(byte... content) {
            super(new ByteArrayInputStream(content));
        }
    }

    static class Buffer extends ByteArrayInputStream {
        Buffer(byte... content) {
            super(content);
        }
    }

    static class Accounts {
        @Idempotent(name = "apply", key = "#key")
        String apply(String key, Object command) {
            return Runs.result(key);
        }
    }

    @RestController
    static class Api {
        @Bean
        static CallerResolver callers() {
            return () -> new Caller(null, "ann");
        }

        @PostMapping("/profile/{key}")
        @Idempotent(name = "patch-profile")
        String patch(@PathVariable String key, @RequestBody Map<String, Object> changes) {
            return Runs.result(key);
        }

        @PostMapping("/import/{key}")
        @Idempotent(name = "import")
        String upload(@PathVariable String key, @RequestParam MultipartFile file) {
            return Runs.result(key);
        }

        @PostMapping("/by-header/{key}")
        @Idempotent(name = "by-header")
        String byHeader(@PathVariable String key, @RequestHeader("X-Account") String account) {
            return Runs.result(key);
        }

        @PostMapping("/by-cookie/{key}")
        @Idempotent(name = "by-cookie")
        String byCookie(@PathVariable String key, @CookieValue String account) {
            return Runs.result(key);
        }
    }

    static Stream<Arguments> commands() {
        return Stream.of(
                arguments(Collections.singletonMap("phone", null), Collections.singletonMap("email", null)),
                arguments(Collections.singletonMap("phone", null), Map.of()),
                arguments(new Deposit(5), new Withdraw(5)),
                arguments(new Envelope(new Deposit(5)), new Envelope(new Withdraw(5))),
                arguments(new Deposit.Command(5), new Withdraw.Command(5)),
                arguments(List.of(new Deposit.Command(5)), List.of(new Withdraw.Command(5))));
    }

    @ParameterizedTest
    @MethodSource("commands")
    void anotherCommandWithTheSameValuesIsAConflict(Object first, Object second) {
        Accounts accounts = APP.bean(Accounts.class);
        accounts.apply(key, first);

        assertThat(accounts.apply(key, first)).isEqualTo("run 1");
        assertThatThrownBy(() -> accounts.apply(key, second)).isInstanceOf(IdempotencyConflictException.class);
    }

    @Test
    void aBodyThatClearsAnotherFieldIsAConflict() {
        assertTellsApart(
                "phone",
                "email",
                field -> APP.post("/profile/" + key, "{\"" + field + "\":null}", "Idempotency-Key", key));
    }

    @Test
    void theSameBytesUnderAnotherFileNameAreAConflict() {
        assertTellsApart("jan.csv", "feb.csv", name -> upload(name, "text/csv"));
    }

    @Test
    void theSameBytesOfAnotherContentTypeAreAConflict() {
        assertTellsApart("text/csv", "text/html", type -> upload("jan", type));
    }

    @Test
    void anotherValueOfABoundHeaderIsAConflict() {
        assertTellsApart(
                "A", "B", account -> APP.post("/by-header/" + key, "", "Idempotency-Key", key, "X-Account", account));
    }

    @Test
    void anotherValueOfABoundCookieIsAConflict() {
        assertTellsApart(
                "account=A",
                "account=B",
                cookie -> APP.post("/by-cookie/" + key, "", "Idempotency-Key", key, "Cookie", cookie));
    }

    static Stream<Arguments> subclassesOfJdkClasses() {
        return Stream.of(
                arguments(new Price("tea", 5), new Price("tea", 500)),
                arguments(new Complaint("late"), new Complaint("broken")),
                arguments(new Appointment("A"), new Appointment("B")));
    }

    @ParameterizedTest
    @MethodSource("subclassesOfJdkClasses")
    void aSubclassOfAJdkClassIsComparedInFullOrFailsTheFirstCall(Object first, Object second) {
        Accounts accounts = APP.bean(Accounts.class);

        Throwable refusal = catchThrowable(() -> accounts.apply(key, first));

        if (refusal == null) {
            assertThatThrownBy(() -> accounts.apply(key, second)).isInstanceOf(IdempotencyConflictException.class);
        } else {
            assertThat(refusal).isInstanceOf(IllegalArgumentException.class);
            assertThat(Runs.of(key)).isZero();
        }
    }

    static Stream<Object> streams() {
        return Stream.of(new Upload((byte) 1), new Buffer((byte) 1), new Envelope(new Upload((byte) 1)));
    }

    @ParameterizedTest
    @MethodSource("streams")
    void aStreamOfTheApplicationsOwnClassFailsTheFirstCall(Object stream) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> APP.bean(Accounts.class).apply(key, stream));
        assertThat(Runs.of(key)).isZero();
    }

    @Test
    void inANativeImageAClassThatShowsNoFieldsFailsTheFirstCall() {
        try (ChildProcess child = ChildProcess.java(NativeImage.class)) {
            assertThat(child.awaitSuccess().output()).contains("refused, with 0 runs");
        }
    }

    /** Passes for a native image, in which a class without reflection hints shows no fields. */
    static final class NativeImage {

        static final class Opaque {}

        public static void main(String[] none) {
            System.setProperty("org.graalvm.nativeimage.imagecode", "runtime");
            System.setProperty("spring.application.name", "shop");
            System.setProperty("lockonce.idempotent.store", "local");
            System.setProperty(
                    "spring.autoconfigure.exclude", Library.autoConfigurationsOutside(List.of(Library.CORE)));
            // SpringApplication would look for code that was generated ahead of time.
            try (AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext(App.Base.class)) {
                IdempotencyTemplate template = context.getBean(IdempotencyTemplate.class);
                IdempotencyRequest request =
                        IdempotencyRequest.ofKey("pay", "7").payload(new Opaque());
                Throwable thrown =
                        catchThrowable(() -> template.execute(request, String.class, () -> Runs.result("7")));
                String verdict = thrown instanceof IllegalArgumentException ? "refused" : "ended in " + thrown;
                System.out.println(verdict + ", with " + Runs.of("7") + " runs");
            }
        }
    }

    private void assertTellsApart(String first, String second, Function<String, HttpResponse<String>> send) {
        assertThat(send.apply(first).body()).isEqualTo("run 1");
        assertThat(send.apply(first).body()).isEqualTo("run 1");
        assertThat(send.apply(second).statusCode()).isEqualTo(422);
    }

    /** Each upload has a boundary of its own, as a browser's does. */
    private HttpResponse<String> upload(String fileName, String type) {
        String boundary = UUID.randomUUID().toString();
        String body = String.join(
                "\r\n",
                "--" + boundary,
                "Content-Disposition: form-data; name=\"file\"; filename=\"" + fileName + "\"",
                "Content-Type: " + type,
                "",
                "1,2,3",
                "--" + boundary + "--",
                "");
        return APP.post(
                "/import/" + key,
                body,
                "Idempotency-Key",
                key,
                "Content-Type",
                "multipart/form-data; boundary=" + boundary);
    }
}
