package io.lockonce.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.idempotent.internal.payload.Fingerprint;
import io.lockonce.idempotent.internal.result.Jackson3Codec;
import java.math.BigDecimal;
import java.util.AbstractMap;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.From;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.Size;

class FingerprintPropertyTest {

    private static String of(Object payload) {
        return Fingerprint.of(payload, new Jackson3Codec());
    }

    record Deposit(Object amount) {}

    record Withdrawal(Object amount) {}

    record Pair(Object first, Object second) {}

    interface Orders {
        record Deposit(Object amount) {}
    }

    enum Word {
        A
    }

    /** Trees of few and confusable leaves, so that unequal ones often look alike when written out. */
    @Provide
    Arbitrary<Object> payloads() {
        Arbitrary<String> words = Arbitraries.of("", "1", "1:", "[", "{", "-", "true", "A", "amount", "first");
        return Arbitraries.recursive(
                () -> Arbitraries.<Object>oneOf(words, Arbitraries.of(0, 1, 10, 11, -1, true, 'A', Word.A))
                        .injectNull(0.15),
                inner -> Arbitraries.oneOf(
                        inner,
                        inner.list().ofMaxSize(2),
                        inner.set().ofMaxSize(2),
                        Arbitraries.maps(words, inner).ofMaxSize(2),
                        inner.map(Optional::ofNullable),
                        inner.map(Deposit::new),
                        inner.map(Withdrawal::new),
                        inner.map(Orders.Deposit::new),
                        inner.tuple2().map(two -> new Pair(two.get1(), two.get2())),
                        inner.tuple2().map(two -> new AbstractMap.SimpleEntry<>(two.get1(), two.get2()))),
                2);
    }

    @Property(seed = "1", tries = 200)
    void payloadsHaveOneFingerprintOnlyIfTheyAreEqual(@ForAll @Size(150) List<@From("payloads") Object> payloads) {
        assertThat(payloads.stream().map(FingerprintPropertyTest::of).distinct())
                .hasSameSizeAs(new HashSet<>(payloads));
    }

    @Property(seed = "1")
    void theOrderOfAMapAndTheFormOfANumberDoNotCount(@ForAll @Size(max = 6) Map<String, Integer> amounts) {
        Map<String, Object> reversed = new TreeMap<>(Comparator.reverseOrder());
        amounts.forEach(
                (name, amount) -> reversed.put(name, BigDecimal.valueOf(amount).setScale(2)));
        assertThat(of(reversed)).isEqualTo(of(new TreeMap<>(amounts)));
    }
}
