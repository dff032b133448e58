package io.lockonce.lock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.engine.EngineSettings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.NullSource;
import org.junit.jupiter.params.provider.ValueSource;

class LockRequestTest {

    private final LockRequest request = LockRequest.of("k");

    @ParameterizedTest
    @NullSource
    @ValueSource(strings = {"", " \t\n", "cut\ud83d"})
    void aMissingBlankOrBrokenKeyIsRefused(String key) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> LockRequest.of(key))
                .withMessageContaining("lock key");
        assertThatIllegalArgumentException().isThrownBy(() -> request.key(key));
    }

    @ParameterizedTest
    @ValueSource(strings = {"a ", "A", "..", "{a}", "订单", "🔒", "a\0b"})
    void anyOtherTextIsKeptAsItIs(String key) {
        assertThat(LockRequest.of(key).key()).isEqualTo(key);
    }

    @Test
    void aKeysLengthIsCountedInBytes() {
        String longest = "🔒".repeat(256);

        assertThat(LockRequest.of(longest).key()).isEqualTo(longest);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> LockRequest.of(longest + "a"))
                .withMessageContaining("1,024 bytes");
    }

    @Test
    void aWaitIsFromZeroToAYearOrEndless() {
        Duration year = Duration.ofDays(365);
        for (Duration wait : List.of(Duration.ZERO, year, LockRequest.FOREVER)) {
            assertThat(request.waitTime(wait).waitTime()).contains(wait);
        }
        for (Duration wait : List.of(Duration.ofNanos(-1), year.plusNanos(1), Duration.ofMillis(Long.MAX_VALUE))) {
            assertThatIllegalArgumentException().isThrownBy(() -> request.waitTime(wait));
        }
    }

    @Test
    void aLeaseIsFromATenthOfASecondToADay() {
        for (Duration lease : List.of(Duration.ofMillis(100), Duration.ofDays(1))) {
            assertThat(request.leaseTime(lease).leaseTime()).contains(lease);
        }
        for (Duration lease : List.of(Duration.ofMillis(99), Duration.ofDays(1).plusNanos(1), LockRequest.FOREVER)) {
            assertThatIllegalArgumentException().isThrownBy(() -> request.leaseTime(lease));
        }
    }

    @Test
    void eachSettingReturnsACopyThatKeepsTheOthers() {
        Duration lease = Duration.ofSeconds(5);
        LockRequest copy = request.lockingReads(true)
                .waitTime(Duration.ZERO)
                .leaseTime(lease)
                .backend("b")
                .key("other");

        assertThat(List.of(copy.key(), copy.lockingReads(), copy.waitTime(), copy.leaseTime(), copy.backend()))
                .containsExactly("other", true, Optional.of(Duration.ZERO), Optional.of(lease), Optional.of("b"));
        assertThat(request.waitTime()).isEmpty();
    }

    @Test
    void theEnginesDefaultsHaveLimitsToo() {
        Duration fine = Duration.ofSeconds(1);
        Duration negative = fine.negated();

        assertThatIllegalArgumentException().isThrownBy(() -> new EngineSettings(negative, fine, 1, true, fine));
        assertThatIllegalArgumentException().isThrownBy(() -> new EngineSettings(fine, negative, 1, true, fine));
        assertThatIllegalArgumentException().isThrownBy(() -> new EngineSettings(fine, fine, -1, true, fine));
        assertThatIllegalArgumentException().isThrownBy(() -> new EngineSettings(fine, fine, 1, true, negative));
    }

    @Test
    void segmentsAreStableAcrossReleases() {
        LockRequest stock = LockRequest.of("stock").segments(1_000);
        // The CRC-32 of this text is the standard check value 0xCBF43926.
        assertThat(stock.segmentBy("123456789").keys()).containsExactly("stock#262");
        assertThat(LockRequest.of("stock").segments(3).keys()).containsExactly("stock#0", "stock#1", "stock#2");
    }

    @Test
    void meaninglessShapesAreRefused() {
        LockRequest plain = LockRequest.of("k");
        Duration second = Duration.ofSeconds(1);
        Map<String, Runnable> mistakes = Map.of(
                "no keys", () -> plain.keys(List.of()),
                "up to 1,000 keys",
                        () -> plain.keys(IntStream.range(0, 1_001)
                                .mapToObj(Integer::toString)
                                .toList()),
                "several keys and segments", () -> plain.segments(2).keys(List.of("a", "b")),
                "before picking", () -> plain.segmentBy("user"),
                "no segment 2", () -> plain.segments(2).segment(2),
                "1,024 bytes", () -> plain.key("k".repeat(1_023)).segments(2),
                "READ cannot have permits", () -> plain.permits(2).mode(LockMode.READ),
                "cannot have a wait time", () -> plain.minHold(second).waitTime(second),
                "exclusive locks", () -> plain.permits(2).minHold(second),
                "from 0 to maxHold", () -> plain.minHold(second.multipliedBy(2)).maxHold(second));
        mistakes.forEach((message, mistake) -> assertThatThrownBy(mistake::run)
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(message));
    }
}
