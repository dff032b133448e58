package io.lockonce.idempotent.internal.payload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.lockonce.idempotent.internal.result.Jackson3Codec;
import java.io.InputStream;
import java.math.BigDecimal;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ByteArrayResource;
import tools.jackson.databind.json.JsonMapper;

class FormatOneFingerprintTest {

    record Payment(Object amount, String note) {}

    record RenamedPayment(String added, String note, Object amount) {}

    record Card(
            @JsonProperty(access = JsonProperty.Access.WRITE_ONLY)
            String number) {}

    interface Movement {}

    record Credit(int amount) implements Movement {}

    record Debit(int amount) implements Movement {}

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

    private static String of(Object payload) {
        return Fingerprint.ofFormatOne(payload, new Jackson3Codec());
    }

    private static Object json(String text) {
        return JsonMapper.shared().readTree(text);
    }

    @Test
    void payloadsThatSayTheSameAreEqual() {
        assertThat(Stream.of(
                                new Payment(new BigDecimal("10.50"), "a"),
                                new Payment(10.5, "a"),
                                new RenamedPayment(null, "a", Optional.of(10.5f)),
                                Map.of("note", "a", "amount", 10.5),
                                json("{\"note\": \"a\", \"x\": null, \"amount\": 1.05e1}"))
                        .map(FormatOneFingerprintTest::of)
                        .distinct())
                .hasSize(1);
        assertThat(of(new int[] {1, 2})).isEqualTo(of(List.of(1L, 2L)));
        assertThat(of(Node.tree())).isEqualTo(of(Node.tree()));
    }

    @Test
    void payloadsThatDifferAreNot() {
        assertThat(Stream.of(
                                null,
                                "",
                                "null",
                                1,
                                "1",
                                true,
                                "true",
                                "\ud800",
                                "\ud801",
                                Double.NaN,
                                new BigDecimal("1e999999999"),
                                Long.MAX_VALUE,
                                Long.MAX_VALUE - 1,
                                List.of(),
                                Map.of(),
                                List.of(1, 2),
                                List.of(2, 1),
                                Arrays.asList(null, 1),
                                Arrays.asList(1, null),
                                List.of("a", "bc"),
                                List.of("ab", "c"),
                                List.of(List.of(1), 2),
                                List.of(1, List.of(2)),
                                Map.of("a", "b"),
                                Map.of("b", "a"),
                                new Card("1"),
                                new Card("2"),
                                new Credit(1),
                                new Debit(1),
                                new byte[] {1},
                                new ByteArrayResource(new byte[] {1}),
                                new ByteArrayResource(new byte[] {2}),
                                new Node(),
                                Node.tree(),
                                Instant.EPOCH,
                                new Timestamp(0))
                        .map(FormatOneFingerprintTest::of))
                .doesNotHaveDuplicates();
    }

    @SuppressWarnings("serial")
    static class Batch extends ArrayList<String> {
        public String account;
    }

    static class Form {
        private transient String card;

        public void setCard(String card) {
            this.card = card;
        }
    }

    @Test
    void whatARequestCanSetCountsEvenIfTransientOrOnACollection() {
        Batch batch = new Batch();
        Form form = new Form();
        List<String> before = Stream.of(batch, form)
                .map(each -> Fingerprint.ofFormatOne(each, new Jackson3Codec()))
                .toList();

        batch.account = "ann";
        form.setCard("4242");

        assertThat(Stream.of(batch, form).map(each -> Fingerprint.ofFormatOne(each, new Jackson3Codec())))
                .doesNotContainAnyElementsOf(before);
    }

    @Test
    void whatIsNotDataIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> of(new Payment(InputStream.nullInputStream(), "a")))
                .withMessageContainingAll("InputStream", "Set payload");
    }

    @Test
    void nestingIsComparedAsDeepAsJsonAllowsAndRefusedBeyond() {
        assertThat(of(nested(500))).isNotEqualTo(of(nested(499)));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> of(nested(100_000)))
                .withMessageContaining("deep");
    }

    /** If this fails, records that are already stored would no longer be found or matched. */
    @Test
    void theDigestsAreThoseOfFormatOne() {
        assertThat(Sha256.of("shop", null, null, "pay", "KEY", null, "42"))
                .isEqualTo("f5d30c939a77b54c479b388a2aa47c16568d3975f7d27ef2f130a4d8379823d9");
        assertThat(of(List.of(new Payment(10.5, "a"), Set.of(new Credit(1)), true, new byte[] {1}, Instant.EPOCH)))
                .isEqualTo("e14b5a49ff149bf8ec05585c9bcfb417ba9c97b49418afc75717c30dd55a2528");
    }

    private static Object nested(int depth) {
        Object value = 1;
        for (int i = 0; i < depth; i++) {
            value = List.of(value);
        }
        return value;
    }
}
