package io.lockonce.idempotent.internal.payload;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.lockonce.idempotent.ResultCodec;
import io.lockonce.idempotent.internal.result.Jackson3Codec;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ByteArrayResource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * The expected digests come from code that took no short cuts: it wrote each payload out in full. If one differs,
 * stored records would no longer match their duplicates. Which payloads are refused counts too, since the id of a
 * submit depends on it.
 */
class StoredDigestsTest {

    private static final ResultCodec JSON = new Jackson3Codec();

    /** It reads texts in its own way, as a mapper that trims or escapes them does. */
    private static final ResultCodec OWN = new ResultCodec() {
        @Override
        public String write(Object result, Type declaredType) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Object read(String json, Type declaredType) throws Exception {
            return JSON.read(json.replace("é", "e"), declaredType);
        }
    };

    record Pair(Object left, Object right) {}

    static class Link {
        Object left;
        Object right;
    }

    @Test
    void formatOneStaysTheSame() {
        assertThat(digests(Fingerprint::ofFormatOne))
                .containsExactly(
                        "2a037e9e2cae251affa0282e8ad62e677a9788966e796bfbd5e7d667c98853a0",
                        "fba453a4d0f7caed856e1b365436ad65efabad66163bc2e4b358e34c9734011a",
                        "16692a6f7a0bf3f7221c47f4e5a2c685b198f2712ea6e62fed2c8231995c257f",
                        "a796c8bbf2930d491b19f4d79db9dd05fae2539c95666b0b5d87f13860e4aa39",
                        "d468778b61431ed91bc27eb851017c5cfe26f1f359e92dcfd5cdbd374daea2e5");
    }

    @Test
    void formatTwoStaysTheSame() {
        assertThat(digests(Fingerprint::of))
                .containsExactly(
                        "982fb5d6a3b91df113fe82c374de6119700fbf065833adb203212899838ec838",
                        "8cd51fb3c8c49e6d881b65b96d71541096076d0ba2e313d005acbd9e63d8ec5c",
                        "91df11faf1d50a067996a3b402bbdf6eb5c6a1fb1616bf651ada1a32848002f7",
                        "0efac80441c57397ba5ab6bef278664d1394e1a56ad3518ba927b2a48700b763",
                        "35316700f8b70c164337f12aa0f5a5b628b55758c0050622d56423126e79981b");
    }

    private static List<String> digests(BiFunction<Object, ResultCodec, String> format) {
        List<Object> random = IntStream.range(0, 1_000)
                .mapToObj(seed -> new Generator(seed).any(5))
                .toList();
        List<Object> trees = IntStream.range(0, 200)
                .<Object>mapToObj(seed -> new Generator(seed).tree(5))
                .toList();
        return List.of(
                digest(random, JSON, format),
                digest(trees, JSON, format),
                digest(trees, OWN, format),
                digest(numbers(), JSON, format),
                digest(extremes(), JSON, format));
    }

    private static String digest(
            List<Object> payloads, ResultCodec codec, BiFunction<Object, ResultCodec, String> format) {
        List<String> digests = new ArrayList<>();
        for (Object payload : payloads) {
            try {
                digests.add(format.apply(payload, codec));
            } catch (IllegalArgumentException refused) {
                digests.add("refused");
            }
        }
        return Sha256.of(digests.toArray(String[]::new));
    }

    private static List<Object> numbers() {
        List<Object> numbers = new ArrayList<>(List.of(-0.0, 1e-7, 2.5f, Double.NaN, Long.MIN_VALUE, (short) 300));
        for (String digits : List.of("0", "1", "-120", "7".repeat(90), "-1" + "0".repeat(90), "12" + "0".repeat(400))) {
            numbers.add(new BigInteger(digits));
            for (int scale = -10; scale <= 420; scale++) {
                numbers.add(new BigDecimal(new BigInteger(digits), scale));
            }
        }
        numbers.addAll(List.of(new BigDecimal("1e999999999"), new BigDecimal("-1.50e-999999999")));
        return numbers;
    }

    private static List<Object> extremes() {
        Object deep = nested(400, "a");
        Object[] itself = {null};
        itself[0] = itself;
        List<Object> forty = Collections.nCopies(40, "a".repeat(200));
        Map<String, Object> values =
                Map.of("a", List.of(1, 2.5f, Long.MAX_VALUE, true, new byte[] {1}, Double.NaN), "b", forty);
        return List.of(
                // Large enough to be counted before it is hashed.
                List.of(new byte[17_000_000], new Generator(1).any(5), new Generator(1).tree(5)),
                // A shared part that is too deep only where it is reached last.
                List.of(deep, nested(199, deep)),
                List.of(deep, nested(200, deep)),
                itself,
                JsonNodeFactory.instance.missingNode(),
                new ObjectMapper().valueToTree(values));
    }

    private static Object nested(int depth, Object innermost) {
        Object value = innermost;
        for (int i = 0; i < depth; i++) {
            value = List.of(value);
        }
        return value;
    }

    /** Makes payloads with shared parts and cycles, on both sides of the size from which digests are kept. */
    private static final class Generator {
        private final Random random;
        private final List<Object> made = new ArrayList<>();
        private final List<JsonNode> nodes = new ArrayList<>();

        Generator(int seed) {
            random = new Random(seed * 1_000_003L);
        }

        Object any(int depth) {
            if (!made.isEmpty() && random.nextInt(5) == 0) {
                return made.get(random.nextInt(made.size()));
            }
            return switch (depth == 0 ? -1 : random.nextInt(9)) {
                case 0, 1 -> {
                    Link link = share(new Link());
                    link.left = any(depth - 1);
                    link.right = any(depth - 1);
                    yield link;
                }
                case 2 -> {
                    Link link = new Link();
                    Object[] array = share(new Object[] {link, scalar()});
                    link.left = any(depth - 1);
                    yield array;
                }
                case 3 -> {
                    List<Object> list = share(new ArrayList<>());
                    Object twice = any(depth - 1);
                    Collections.addAll(list, twice, scalar(), twice);
                    yield list;
                }
                case 4 -> {
                    Map<Object, Object> map = share(new LinkedHashMap<>());
                    IntStream.range(0, 3).forEach(i -> map.put(text(), any(depth - 1)));
                    yield map;
                }
                case 5 -> {
                    Set<Object> set = share(Collections.newSetFromMap(new IdentityHashMap<>()));
                    Collections.addAll(set, new Pair(any(depth - 1), 1), text() + "a", text() + "b", null);
                    yield set;
                }
                case 6 -> share(new Pair(any(depth - 1), Optional.ofNullable(any(depth - 1))));
                case 7 -> share(tree(depth));
                default -> scalar();
            };
        }

        JsonNode tree(int depth) {
            JsonNodeFactory json = JsonNodeFactory.instance;
            if (!nodes.isEmpty() && random.nextInt(6) == 0) {
                return nodes.get(random.nextInt(nodes.size()));
            }
            if (depth == 0 || random.nextInt(8) == 0) {
                return switch (random.nextInt(12)) {
                    case 0 -> json.nullNode();
                    case 1 -> json.booleanNode(random.nextBoolean());
                    case 2 -> json.numberNode(random.nextInt(30) * 10);
                    case 3 -> json.numberNode(random.nextLong());
                    case 4 -> json.numberNode(random.nextInt(1000) / 8.0);
                    case 5 -> json.numberNode(new BigDecimal(BigInteger.TEN.pow(400), random.nextInt(3)));
                    case 6 -> json.binaryNode(new byte[random.nextInt(4)]);
                    case 7 -> json.pojoNode(new Pair(1, List.of("a")));
                    case 8 -> json.arrayNode().add(json.missingNode()).add(json.objectNode());
                    default -> json.stringNode(text());
                };
            }
            ArrayNode array = json.arrayNode();
            ObjectNode object = json.objectNode();
            for (int i = 0; i < 3; i++) {
                JsonNode part = tree(depth - 1);
                array.add(part);
                object.set(i + text(), part);
            }
            nodes.add(random.nextBoolean() ? array : object);
            return nodes.get(nodes.size() - 1);
        }

        private Object scalar() {
            return switch (random.nextInt(12)) {
                case 0 -> null;
                case 1 -> random.nextInt(2_000) - 1_000;
                case 2 -> BigDecimal.valueOf(random.nextInt(2_000), random.nextInt(20) - 10);
                case 3 -> new int[] {random.nextInt(), 0};
                case 4 -> ByteBuffer.wrap(new byte[] {1, 2, 3}, 1, random.nextInt(3));
                case 5 -> Instant.ofEpochSecond(random.nextInt());
                case 6 -> new UUID(random.nextLong(), 1);
                case 7 -> share(new ByteArrayResource(new byte[random.nextInt(3)]));
                case 8 -> new StringBuilder(text());
                default -> text();
            };
        }

        private String text() {
            int length = random.nextInt(30) == 0 ? 5_000 : random.nextInt(random.nextBoolean() ? 4 : 140);
            return "é".repeat(length) + List.of("", "a", "\"\n", "\ud800", "中").get(random.nextInt(5));
        }

        private <T> T share(T part) {
            made.add(part);
            return part;
        }
    }
}
