package io.lockonce.idempotent.internal.payload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.lockonce.idempotent.internal.result.Jackson3Codec;
import java.io.InputStream;
import java.math.BigDecimal;
import java.sql.Timestamp;
import java.time.DayOfWeek;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EventObject;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.util.LinkedMultiValueMap;
import tools.jackson.databind.json.JsonMapper;

class FingerprintTest {

    /** As Guava's multimaps are written. */
    static final class Tally {
        private final transient Map<String, Integer> counts;

        Tally(Map<String, Integer> counts) {
            this.counts = counts;
        }

        Object writeReplace() {
            return counts;
        }
    }

    @Test
    void transientContentCountsInAClassThatSerializesItself() {
        Jackson3Codec json = new Jackson3Codec();
        assertThat(Fingerprint.of(new Tally(Map.of("ann", 5)), json))
                .isEqualTo(Fingerprint.of(new Tally(Map.of("ann", 5)), json))
                .isNotEqualTo(Fingerprint.of(new Tally(Map.of("bob", 900)), json));
    }

    record Money(BigDecimal amount) {}

    record Payment(Money money, Object note) {}

    record Card(
            @JsonProperty(access = JsonProperty.Access.WRITE_ONLY)
            String number) {}

    record Twice(Object left, Object right) {}

    static class Node {
        final List<Node> children = new ArrayList<>();
        transient long cached = System.nanoTime();
        Node parent;

        static Node tree() {
            Node root = new Node();
            root.children.add(new Node());
            root.children.get(0).parent = root;
            return root;
        }
    }

    @SuppressWarnings("serial")
    static class Batch extends ArrayList<String> {
        private final String account;

        Batch(String account) {
            this.account = account;
        }
    }

    static class Base {
        private String value;
    }

    static class Hiding extends Base {
        private String value;

        Hiding(String own, String inherited) {
            value = own;
            ((Base) this).value = inherited;
        }
    }

    private static String of(Object payload) {
        return Fingerprint.of(payload, new Jackson3Codec());
    }

    private static Object json(String text) {
        return JsonMapper.shared().readTree(text);
    }

    private static Object capturing(int amount) {
        return new Object() {
            @Override
            public String toString() {
                return "amount " + amount;
            }
        };
    }

    private static Timestamp withNanos(int nanos) {
        Timestamp time = new Timestamp(0);
        time.setNanos(nanos);
        return time;
    }

    @Test
    void payloadsThatSayTheSameAreEqual() {
        assertThat(Stream.of(new BigDecimal("10.50"), 10.5, 10.5f, new BigDecimal("1.05e1"))
                        .map(FingerprintTest::of)
                        .distinct())
                .hasSize(1);
        assertThat(of(json("{\"a\": 1, \"b\": null}"))).isEqualTo(of(json("{\"b\": null, \"a\": 1.0}")));
        assertThat(of(new int[] {1, 2})).isEqualTo(of(List.of(1L, 2L)));
        assertThat(of(new LinkedHashSet<>(List.of(2, 1)))).isEqualTo(of(new TreeSet<>(List.of(1, 2))));
        assertThat(of(new LinkedMultiValueMap<>(Map.of("a", List.of(1))))).isEqualTo(of(Map.of("a", List.of(1))));
        assertThat(of(Node.tree())).isEqualTo(of(Node.tree()));
    }

    @Test
    void payloadsThatAMethodCouldTellApartAreNot() {
        assertThat(Stream.of(
                                null,
                                "",
                                "null",
                                0,
                                1,
                                10,
                                "1",
                                '1',
                                true,
                                "true",
                                "\ud800",
                                "\ud801",
                                Double.NaN,
                                new BigDecimal("1e999999999"),
                                Long.MAX_VALUE,
                                Long.MAX_VALUE - 1,
                                Optional.empty(),
                                Optional.of(1),
                                List.of(),
                                Map.of(),
                                Set.of(),
                                Collections.singletonMap("a", null),
                                json("{}"),
                                json("null"),
                                json("{\"a\": null}"),
                                json("{\"b\": null}"),
                                new Card("1"),
                                new Card("2"),
                                Map.of("number", "1"),
                                new Payment(null, null),
                                new Payment(null, Optional.empty()),
                                new Payment(new Money(null), null),
                                new Batch("ann"),
                                new Batch("bob"),
                                new Hiding("a", null),
                                new Hiding(null, "a"),
                                capturing(1),
                                capturing(2),
                                new byte[] {1},
                                new ByteArrayResource(new byte[] {1}),
                                new ByteArrayResource(new byte[] {2}),
                                new Node(),
                                Node.tree(),
                                Instant.EPOCH,
                                Instant.EPOCH.toString(),
                                withNanos(1),
                                withNanos(2),
                                DayOfWeek.MONDAY,
                                "MONDAY",
                                new AtomicReference<>(1),
                                new AtomicReference<>(2),
                                new IllegalStateException("a"),
                                new IllegalStateException("b"),
                                new EventObject("a"),
                                new EventObject("b"))
                        .map(FingerprintTest::of))
                .doesNotHaveDuplicates();
    }

    @Test
    void whatCannotBeComparedInFullIsRefused() {
        for (Object payload :
                List.of(InputStream.nullInputStream(), new Random(1) {}, new Thread(), (Runnable) () -> {})) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> of(new Payment(null, payload)))
                    .withMessageContainingAll("is not data", "Set payload");
        }
    }

    @Test
    void aPartThatIsReachedInManyWaysIsReadOnceAndEqualsItsCopies() {
        assertThat(of(doubling(60, "a"))).isNotEqualTo(of(doubling(60, "b")));
        assertThat(of(doubling(10, "a"))).isEqualTo(of(new Twice(doubling(9, "a"), doubling(9, "a"))));
    }

    @Test
    void nestingIsComparedAsDeepAsJsonAllowsAndRefusedBeyond() {
        assertThat(of(nested(500))).isNotEqualTo(of(nested(499)));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> of(nested(100_000)))
                .withMessageContaining("deep");
    }

    /** If this fails, records that are already stored would no longer be matched. */
    @Test
    void theDigestsAreThoseOfFormatTwo() {
        assertThat(of(List.of(
                        new Payment(new Money(BigDecimal.TEN), "a"),
                        Set.of(1),
                        Map.of("a", true),
                        new byte[] {1},
                        Instant.EPOCH)))
                .isEqualTo("df7a86aec54c910ebfd0637d68a323b808f9fe2435f9a9d27cc0565b19d11423");
    }

    private static Object doubling(int depth, Object leaf) {
        Object value = leaf;
        for (int i = 0; i < depth; i++) {
            value = new Twice(value, value);
        }
        return value;
    }

    private static Object nested(int depth) {
        Object value = 1;
        for (int i = 0; i < depth; i++) {
            value = List.of(value);
        }
        return value;
    }
}
