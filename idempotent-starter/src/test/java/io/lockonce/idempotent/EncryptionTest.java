package io.lockonce.idempotent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EncryptionTest {

    private static final String OLD = "keys.old=q83vEjRWeJq83vASNFZ4mrze8BI0VniavN7wEjRW+/8=";
    private static final String NEW = "keys.2031-02=" + "0123456789abcdef".repeat(4);

    private final String database = "spring.datasource.url=jdbc:h2:mem:" + UUID.randomUUID();
    private final List<RunningApplication> started = new ArrayList<>();
    private final AtomicInteger runs = new AtomicInteger();

    private RunningApplication start(String... encryption) {
        List<String> settings = new ArrayList<>(List.of(database));
        List.of(encryption).forEach(each -> settings.add("lockonce.idempotent.encryption." + each));
        RunningApplication app = new RunningApplication(settings);
        started.add(app);
        return app;
    }

    @AfterEach
    void stop() {
        started.forEach(RunningApplication::close);
    }

    private String pay(RunningApplication on, String order) {
        return on.template.execute(
                IdempotencyRequest.ofKey("pay", order), String.class, () -> "secret 卡 " + runs.incrementAndGet());
    }

    private static String stored(RunningApplication on) {
        return on.jdbc.queryForList("SELECT result FROM lockonce_idempotency", byte[].class).stream()
                .map(bytes -> new String(bytes, UTF_8))
                .collect(Collectors.joining("|"));
    }

    @Test
    void everyEarlierRecordOpensThroughARotation() {
        RunningApplication plain = start();
        RunningApplication first = start(OLD);
        RunningApplication readingOnly = start(OLD, NEW, "current-key=None");
        RunningApplication rotated = start(OLD, NEW, "current-key=2031-02");

        List<String> results = List.of(pay(plain, "1"), pay(first, "2"), pay(rotated, "3"));

        assertThat(stored(plain)).contains("secret 卡 1", "old:", "2031-02:").doesNotContain("卡 2", "卡 3");
        for (RunningApplication later : List.of(readingOnly, rotated)) {
            assertThat(List.of(pay(later, "1"), pay(later, "2"), pay(later, "3")))
                    .isEqualTo(results);
        }
        assertThat(pay(readingOnly, "4")).isEqualTo(pay(plain, "4"));
    }

    @Test
    void aWrongOrMissingKeyIsAnErrorAndNeverASecondRun() {
        RunningApplication right = start(OLD);
        String result = pay(right, "1");

        for (RunningApplication wrong : List.of(start(), start(NEW), start("keys.old=" + "f".repeat(64)))) {
            assertThatThrownBy(() -> pay(wrong, "1"))
                    .isInstanceOf(IdempotencyResultUnavailableException.class)
                    .hasStackTraceContaining("encrypted with the key \"old\"");
        }

        assertThat(runs).hasValue(1);
        assertThat(pay(right, "1")).isEqualTo(result);
    }

    @Test
    void stepsResolvedResultsAndExceptionsAreEncryptedToo() {
        RunningApplication right = start(OLD);
        RunningApplication wrong = start(NEW);
        catchThrowable(() -> steps(right));
        right.template.resolveAsDone(
                right.template.unknownOutcomes("pay", Duration.ZERO, null, 1).get(0), "secret charge");

        assertThat(stored(right)).contains("reserve").doesNotContain("secret");
        assertThatThrownBy(() -> steps(wrong))
                .isInstanceOf(IdempotencyOutcomeUnknownException.class)
                .hasStackTraceContaining("encrypted with the key \"old\"");
        assertThat(right.template.unknownOutcomes("pay", Duration.ZERO, null, 1))
                .singleElement()
                .matches(call -> call.blocked() && "reserve".equals(call.unknownStep()));
        assertThatThrownBy(() -> steps(right)).hasMessage("secret 1, secret charge");

        assertThat(stored(right)).doesNotContain("secret");
        assertThatThrownBy(() -> steps(right)).hasMessage("secret 1, secret charge");
        assertThat(runs).hasValue(1);
    }

    private String steps(RunningApplication on) {
        IdempotencyRequest request =
                IdempotencyRequest.ofKey("pay", "1").transactional(false).recordFor(IllegalArgumentException.class);
        return on.template.execute(request, String.class, () -> {
            IdempotentCall call = IdempotentCall.current();
            String reserved = call.local("reserve", String.class, () -> "secret " + runs.incrementAndGet());
            String charge = call.outsideOnce("charge", String.class, key -> {
                throw new IllegalStateException("timed out");
            });
            throw new IllegalArgumentException(reserved + ", " + charge);
        });
    }

    @ParameterizedTest
    @CsvSource({
        "keys.a=hunter2, keys.b=hunter2, is not 32 bytes",
        "key=hunter2, current-key=none, encryption.key is not a setting",
        "keys.a=${NO_SUCH_KEY}, current-key=a, a variable that is not set",
        "current-key=a, current-key=a, does not name one of the keys []",
        OLD + ", keys.b=q83vEjRWeJq83vASNFZ4mrze8BI0VniavN7wEjRW-_8, 'does not name one of the keys [b, old]'",
        OLD + ", keys.none=hunter2, a name that cannot be used"
    })
    void aWrongSettingIsRefusedWithoutShowingAKey(String one, String other, String hint) {
        assertThatThrownBy(() -> pay(start(one, other), "1"))
                .hasStackTraceContaining(hint)
                .message()
                .doesNotContain("hunter2", "q83v");
        assertThat(runs).hasValue(0);
    }
}
