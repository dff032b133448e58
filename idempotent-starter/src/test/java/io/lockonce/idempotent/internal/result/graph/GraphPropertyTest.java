package io.lockonce.idempotent.internal.result.graph;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonValue;
import java.io.StringReader;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Date;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.springframework.core.ResolvableType;

/** Random results, each read back by a codec that has seen nothing before, as another JVM's would be. */
class GraphPropertyTest {

    private static final int SEEDS = 1_500;

    static class Base {
        @JsonIgnore
        Object hidden;

        @JsonProperty(access = JsonProperty.Access.READ_ONLY)
        long id;
    }

    static class Derived<T> extends Base {
        @JsonFormat(pattern = "yyyy")
        Date when;

        T value;
        transient int cached;

        /** Has the name of its superclass's field. */
        Object hidden;
    }

    record Box<T>(@JsonValue T content) {}

    record Pair(Base first, List<?> second) {}

    static class Bag extends HashMap<String, Object> {
        private static final long serialVersionUID = 1;
        int extra;
    }

    enum Colour {
        RED,
        GREEN {}
    }

    private static GraphCodec codec() {
        return new GraphCodecs(List.of(), GraphPropertyTest.class.getClassLoader(), List.of(), List.of(), 1 << 20)
                .create(ResolvableType.forClass(Object.class), GraphPropertyTest.class);
    }

    @Test
    void aDuplicateGetsAnEqualValueOrAnError() {
        GraphCodec writer = codec();
        GraphCodec reader = codec();
        int refused = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            Generator generator = new Generator(seed);
            Object result = generator.any(4);
            if (generator.unkeepable) {
                assertThatThrownBy(() -> writer.write(result), "seed %d", seed)
                        .isInstanceOf(UnstorableResultException.class);
                refused++;
            } else {
                assertThat(describe(reader.read(writer.write(result))))
                        .as("seed %d", seed)
                        .isEqualTo(describe(result));
            }
        }
        assertThat(refused).isBetween(1, SEEDS / 4);
    }

    private static String describe(Object value) {
        return describe(value, new IdentityHashMap<>());
    }

    /** Shows classes, values, order, and which of the test's own objects are the same one. */
    private static String describe(Object value, Map<Object, Integer> seen) {
        if (value == null) {
            return "null";
        }
        if (value instanceof Base && seen.putIfAbsent(value, seen.size()) != null) {
            return "#" + seen.get(value);
        }
        List<Object> parts = new ArrayList<>();
        if (value instanceof Base base) {
            Collections.addAll(parts, base.hidden, base.id);
        }
        if (value instanceof Derived<?> derived) {
            Collections.addAll(parts, derived.when, derived.value, derived.cached, derived.hidden);
        } else if (value instanceof Box<?> box) {
            parts.add(box.content());
        } else if (value instanceof Pair pair) {
            Collections.addAll(parts, pair.first(), pair.second());
        } else if (value instanceof Optional<?> optional) {
            parts.add(optional.orElse(null));
        } else if (value instanceof Object[] array) {
            Collections.addAll(parts, array);
        } else if (value instanceof Collection<?> items) {
            parts.addAll(items);
        } else if (value instanceof Map<?, ?> map) {
            parts.add(map instanceof Bag bag ? bag.extra : 0);
            map.forEach((key, item) -> Collections.addAll(parts, key, item));
        } else if (!(value instanceof Base)) {
            return value.getClass().getName() + " " + (value instanceof Date date ? date.getTime() : value);
        }
        return value.getClass().getName()
                + parts.stream().map(part -> describe(part, seen)).toList();
    }

    private static final class Generator {
        private static final List<Object> LEAVES = List.of(
                "",
                "#1",
                "null",
                "a \"b\"\n\\",
                "\ud800",
                "€😀",
                1,
                1L,
                (short) 1,
                (byte) 1,
                '1',
                1f,
                1d,
                -0d,
                Double.NaN,
                Float.NEGATIVE_INFINITY,
                true,
                new BigDecimal("1.10"),
                new BigDecimal("1E+3"),
                BigInteger.ONE,
                Colour.RED,
                Colour.GREEN,
                new Date(1),
                new java.sql.Timestamp(1),
                Instant.MAX,
                LocalDate.MIN,
                Duration.ofNanos(-1),
                OffsetDateTime.parse("2026-01-01T00:00+08:00"),
                new UUID(1, 2),
                Locale.SIMPLIFIED_CHINESE);

        private final Random random;
        private final List<Base> made = new ArrayList<>();
        boolean unkeepable;

        Generator(int seed) {
            random = new Random(seed * 7919L);
        }

        Object any(int depth) {
            return switch (depth == 0 ? 0 : random.nextInt(12)) {
                case 1, 2 -> base(depth - 1);
                case 3 -> new Box<>(any(depth - 1));
                case 4 -> new Pair(base(depth - 1), list(depth - 1));
                case 5 -> list(depth - 1);
                case 6 -> list(depth - 1).toArray();
                case 7 -> Optional.ofNullable(any(depth - 1));
                case 8 -> map(depth - 1);
                case 9 -> new LinkedHashSet<>(Arrays.asList(leaf(), leaf(), base(depth - 1)));
                default -> leaf();
            };
        }

        private Object leaf() {
            if (random.nextInt(100) == 0) {
                unkeepable = true;
                return new StringReader("");
            }
            return random.nextInt(10) == 0 ? null : LEAVES.get(random.nextInt(LEAVES.size()));
        }

        /** May be an object that is still being filled, which makes a cycle. */
        private Base base(int depth) {
            if (!made.isEmpty() && random.nextInt(3) == 0) {
                return made.get(random.nextInt(made.size()));
            }
            Derived<Object> derived = new Derived<>();
            Base base = random.nextBoolean() ? derived : new Base();
            made.add(base);
            base.id = random.nextLong();
            base.hidden = any(depth);
            if (base == derived) {
                derived.when = new Date(random.nextInt());
                derived.value = any(depth);
                derived.cached = random.nextInt();
                derived.hidden = leaf();
            }
            return base;
        }

        private List<Object> list(int depth) {
            List<Object> items = new ArrayList<>();
            for (int i = random.nextInt(4); i > 0; i--) {
                items.add(any(depth));
            }
            return switch (random.nextInt(5)) {
                case 0 -> new LinkedList<>(items);
                case 1 -> Collections.unmodifiableList(items);
                case 2 -> Arrays.asList(items.toArray());
                case 3 -> items.stream().toList();
                default -> items;
            };
        }

        private Map<String, Object> map(int depth) {
            Bag bag = new Bag();
            bag.extra = random.nextInt();
            Map<String, Object> map = List.<Map<String, Object>>of(
                            bag, new HashMap<>(), new LinkedHashMap<>(), new TreeMap<>(Comparator.reverseOrder()))
                    .get(random.nextInt(4));
            for (int i = random.nextInt(4); i > 0; i--) {
                map.put(random.nextInt(20) + "-" + i, any(depth));
            }
            return map;
        }
    }
}
