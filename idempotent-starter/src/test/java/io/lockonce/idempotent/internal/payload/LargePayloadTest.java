package io.lockonce.idempotent.internal.payload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.sun.management.ThreadMXBean;
import io.lockonce.idempotent.ResultCodec;
import io.lockonce.idempotent.internal.result.Jackson3Codec;
import io.lockonce.test.server.ChildProcess;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.AbstractList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.core.io.InputStreamSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;

/** Payloads that would take far more time or memory if they were written out or copied. */
class LargePayloadTest {

    private static final ResultCodec JSON = new Jackson3Codec();

    enum Format {
        ONE,
        TWO;

        String of(Object payload) {
            return this == ONE ? Fingerprint.ofFormatOne(payload, JSON) : Fingerprint.of(payload, JSON);
        }
    }

    record Twice(Object left, Object right) {}

    static class Link {
        Object root;
        Object left;
        Object right;
    }

    /** A list of one element that counts how often it is read. */
    static class Counted extends AbstractList<String> {
        private int reads;

        @Override
        public String get(int index) {
            reads++;
            return "a";
        }

        @Override
        public int size() {
            return 1;
        }
    }

    /** An application's own codec, which counts what it is given. */
    static class OwnCodec implements ResultCodec {
        private long characters;

        @Override
        public String write(Object result, Type declaredType) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Object read(String json, Type declaredType) {
            characters += json.length();
            return null;
        }
    }

    /** Each of these fits in the small heap, but not along with a copy. */
    public static void main(String[] arguments) {
        Map<String, Supplier<Object>> payloads = new LinkedHashMap<>();
        payloads.put("text", () -> Map.of("file", "x".repeat(16_000_000)));
        payloads.put("buffer", () -> ByteBuffer.allocate(18_000_000));
        payloads.put("list", () -> Collections.nCopies(700_000, 1_234_567));
        payloads.put("array", () -> IntStream.range(0, 1_000_000).toArray());
        payloads.put("tree", () -> JsonNodeFactory.instance.objectNode().put("file", "x".repeat(10_000_000)));
        payloads.put("numbers in a tree", () -> {
            ArrayNode numbers = JsonNodeFactory.instance.arrayNode(700_000);
            IntStream.range(0, 700_000).forEach(numbers::add);
            return numbers;
        });
        payloads.put("set", () -> Set.of(IntStream.range(0, 250_000).boxed().toArray()));
        payloads.forEach((name, payload) -> {
            for (Format format : Format.values()) {
                try {
                    format.of(payload.get());
                    System.out.println(name + " in " + format + ": compared");
                } catch (OutOfMemoryError e) {
                    System.out.println(name + " in " + format + ": out of memory");
                }
            }
        });
    }

    @Test
    void aPayloadThatFillsHalfTheHeapIsCompared() {
        List<String> command = List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx36m",
                "-Xmn4m",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                getClass().getName());
        try (ChildProcess child = ChildProcess.start(command)) {
            assertThat(child.awaitSuccess().output())
                    .contains("set in TWO: compared")
                    .doesNotContain("out of memory");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aPartThatIsHeldTwiceOnEachLevelIsReadAFewTimes(Format format) {
        Counted leaf = new Counted();
        format.of(doubling(19, leaf));
        assertThat(leaf.reads).isLessThan(100);
    }

    @ParameterizedTest
    @EnumSource
    void aSharedPartThatRefersBackToTheRootIsReadAFewTimes(Format format) {
        Counted leaf = new Counted();
        format.of(doublingWithRoot(18, leaf));
        assertThat(leaf.reads).isLessThan(100);
    }

    @Test
    void formatOneRefusesTooManySharedValuesWithoutReadingThemAll() {
        Counted leaf = new Counted();
        assertRefused(Format.ONE, doubling(40, leaf), "over 10 million values");
        assertThat(leaf.reads).isLessThan(100);
    }

    @ParameterizedTest
    @EnumSource
    void aJsonTreeWithSharedNodesIsNotWrittenOut(Format format) {
        assertThat(format.of(doublingJson(8, "a"))).isNotEqualTo(format.of(doublingJson(8, "b")));
        long before = allocatedBytes();
        format.of(doublingJson(20, "a"));
        assertThat(allocatedBytes() - before).isLessThan(5_000_000);
    }

    @Test
    void aJsonTreeThatIsOverTheLimitIsNotWrittenOutForTheApplicationsCodec() {
        OwnCodec codec = new OwnCodec();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Fingerprint.of(doublingJson(23, ""), codec))
                .withMessageContaining("over 10 million values");
        assertThat(codec.characters).isZero();
    }

    @ParameterizedTest
    @EnumSource
    void aFileIsReadOnce(Format format) {
        AtomicInteger reads = new AtomicInteger();
        InputStreamSource file = new InputStreamSource() {
            @Override
            public InputStream getInputStream() {
                reads.incrementAndGet();
                return InputStream.nullInputStream();
            }
        };
        format.of(List.of(Collections.nCopies(100, file), new byte[17_000_000]));
        assertThat(reads).hasValue(1);
    }

    @ParameterizedTest
    @EnumSource
    void bytesOrTextThatAreRepeatedTooOftenAreRefused(Format format) {
        assertRefused(format, Collections.nCopies(1_001, new byte[1_000_000]), "over 1 billion characters");
        assertRefused(format, Collections.nCopies(1_001, "x".repeat(1_000_000)), "over 1 billion characters");
    }

    @ParameterizedTest
    @EnumSource
    void whatFollowsALargePartStillCounts(Format format) {
        byte[] large = new byte[17_000_000];
        assertThat(format.of(List.of(large, Map.of("a", 1))))
                .isEqualTo(format.of(List.of(large, Map.of("a", 1L))))
                .isNotEqualTo(format.of(List.of(large, Map.of("a", 2))));
    }

    @ParameterizedTest
    @EnumSource
    void aNumberWithTooManyDigitsIsRefused(Format format) {
        BigInteger number = BigInteger.ONE.shiftLeft(1_000_000);
        assertRefused(format, number, "over 300,000 digits");
        assertRefused(format, new BigDecimal(number, 2), "over 300,000 digits");
        assertRefused(format, JsonNodeFactory.instance.numberNode(number), "over 300,000 digits");
        assertRefused(format, Collections.nCopies(20, number.shiftRight(1)), "over 1 billion characters");
    }

    @Test
    void trailingZerosAreNotDividedAwayOneByOne() {
        BigDecimal zeros = new BigDecimal(BigInteger.TEN.pow(200_000));
        long before = allocatedBytes();
        String digest = Format.ONE.of(zeros);
        // Each division would make a new number, and those come to gigabytes.
        assertThat(allocatedBytes() - before).isLessThan(1_000_000_000);
        assertThat(digest).isEqualTo(Format.ONE.of(new BigDecimal("1e200000")));
    }

    @ParameterizedTest
    @EnumSource
    void deeplyNestedOptionalsAreRefused(Format format) {
        Object value = 1;
        for (int i = 0; i < 100_000; i++) {
            value = Optional.of(value);
        }
        assertRefused(format, value, "over 600 levels");
    }

    private static void assertRefused(Format format, Object payload, String why) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> format.of(payload))
                .withMessageContainingAll(why, "Set payload");
    }

    private static long allocatedBytes() {
        return ((ThreadMXBean) ManagementFactory.getThreadMXBean()).getCurrentThreadAllocatedBytes();
    }

    private static Object doubling(int depth, Object leaf) {
        Object value = leaf;
        for (int i = 0; i < depth; i++) {
            value = new Twice(value, value);
        }
        return value;
    }

    private static Object doublingWithRoot(int depth, Object leaf) {
        Link root = new Link();
        root.left = leaf;
        for (int i = 0; i < depth; i++) {
            Link link = new Link();
            link.root = root;
            link.left = root.left;
            link.right = root.left;
            root.left = link;
        }
        return root;
    }

    private static JsonNode doublingJson(int depth, String leaf) {
        JsonNode node = JsonNodeFactory.instance.stringNode(leaf);
        for (int i = 0; i < depth; i++) {
            node = JsonNodeFactory.instance.arrayNode().add(node).add(node);
        }
        return node;
    }
}
