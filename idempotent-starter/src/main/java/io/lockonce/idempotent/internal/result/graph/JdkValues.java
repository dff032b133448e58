package io.lockonce.idempotent.internal.result.graph;

import java.io.File;
import java.io.Serializable;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.net.InetAddress;
import java.net.URI;
import java.net.URL;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.Charset;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.time.Month;
import java.time.ZoneId;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.util.AbstractMap;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Currency;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TimeZone;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** The JDK's values. Their fields are out of reach, so each is stored in a form that its public API reads exactly. */
@SuppressWarnings({"JdkObsolete", "UnnecessaryStringBuilder"}) // The result's choice.
final class JdkValues {

    private static final Map<String, Shape> BY_NAME = new HashMap<>();
    private static final Map<Class<?>, Shape> BY_CLASS = new HashMap<>();

    /** Public types whose objects belong to classes that the JDK hides. */
    private static final List<Class<?>> ABSTRACT = List.of(
            ZoneId.class,
            TimeZone.class,
            Charset.class,
            Path.class,
            ByteBuffer.class,
            InetAddress.class,
            EnumSet.class);

    /** Classes with no shape here that a result may name: enums, and the element types of arrays. */
    private static final Map<String, Class<?>> OTHERS = Stream.<Class<?>>of(
                    DayOfWeek.class,
                    Month.class,
                    ChronoUnit.class,
                    ChronoField.class,
                    TimeUnit.class,
                    RoundingMode.class,
                    Comparator.naturalOrder().getClass(),
                    Object.class,
                    Number.class,
                    CharSequence.class,
                    Comparable.class,
                    Serializable.class,
                    Enum.class,
                    Collection.class,
                    List.class,
                    Set.class,
                    Map.class,
                    Map.Entry.class,
                    String.class,
                    Boolean.class,
                    Character.class,
                    Byte.class,
                    Short.class,
                    Integer.class,
                    Long.class,
                    Float.class,
                    Double.class,
                    boolean.class,
                    char.class,
                    byte.class,
                    short.class,
                    int.class,
                    long.class,
                    float.class,
                    double.class)
            .collect(Collectors.toMap(Class::getName, type -> type));

    static {
        addNumbers();
        JdkTimes.shapes().forEach(shape -> add(shape.type, shape));
        addTexts();
        addHolders();
        addEnumCollections();
        addComparators();
    }

    /** Stands for a bare object that is only there to be synchronised on. */
    static final class Monitor {}

    private JdkValues() {}

    static @Nullable Shape named(String name) {
        return BY_NAME.get(name);
    }

    static @Nullable Shape of(Class<?> type) {
        if (BY_CLASS.containsKey(type)) {
            return BY_CLASS.get(type);
        }
        if (Map.Entry.class.isAssignableFrom(type)) {
            return BY_CLASS.get(AbstractMap.SimpleEntry.class);
        }
        return ABSTRACT.stream()
                .filter(parent -> parent.isAssignableFrom(type))
                .findAny()
                .map(BY_CLASS::get)
                .orElse(null);
    }

    static boolean hasSubtypeOf(Class<?> type) {
        return type == Enum.class
                || type == Void.class
                || BY_CLASS.keySet().stream().anyMatch(type::isAssignableFrom);
    }

    static @Nullable Class<?> classNamed(String name) {
        Shape shape = ShapeRegistry.builtIn(name);
        return shape != null && shape.type.getName().equals(name) ? shape.type : OTHERS.get(name);
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    static Shape ofEnum(Class<?> type) {
        return ValueShape.of(
                type,
                (value, out) -> out.add(((Enum<?>) value).name()),
                node -> Enum.valueOf((Class) type, node.text(0)));
    }

    private static void addNumbers() {
        add(
                BigInteger.class,
                (value, out) -> digits(value, value, out),
                node -> LongNumbers.parseInteger(node.text(0)));
        add(
                BigDecimal.class,
                (value, out) -> digits(value, value.unscaledValue(), out),
                node -> LongNumbers.parseDecimal(node.text(0)));
        text(MathContext.class, MathContext::new);
        add(AtomicInteger.class, (value, out) -> out.add(value.get()), node -> new AtomicInteger(node.integer(0)));
        add(AtomicLong.class, (value, out) -> out.add(value.get()), node -> new AtomicLong(node.number(0)));
        add(
                AtomicBoolean.class,
                (value, out) -> out.add(value.get()),
                node -> new AtomicBoolean(node.part(0, Boolean.class)));
        add(
                OptionalInt.class,
                (value, out) -> out.addItems(value.stream().iterator()),
                node -> node.parts.isEmpty() ? OptionalInt.empty() : OptionalInt.of(node.integer(0)));
        add(
                OptionalLong.class,
                (value, out) -> out.addItems(value.stream().iterator()),
                node -> node.parts.isEmpty() ? OptionalLong.empty() : OptionalLong.of(node.number(0)));
        add(
                OptionalDouble.class,
                (value, out) -> out.addItems(value.stream().iterator()),
                node -> node.parts.isEmpty() ? OptionalDouble.empty() : OptionalDouble.of(node.part(0, Double.class)));
        add(
                BitSet.class,
                (value, out) -> {
                    out.reserve(value.length() / 8);
                    out.addBytes(value.toByteArray());
                },
                node -> BitSet.valueOf(node.bytes(0)));
        add(ByteBuffer.class, JdkValues::writeBuffer, JdkValues::buildBuffer);
    }

    private static void digits(Number value, BigInteger size, GraphWriter out) throws Exception {
        out.reserve(size.bitLength() / 4);
        out.add(value.toString());
    }

    private static void writeBuffer(ByteBuffer value, GraphWriter out) throws Exception {
        out.reserve(value.limit());
        byte[] bytes = new byte[value.limit()];
        value.get(0, bytes);
        out.addBytes(bytes);
        out.addAll(value.position(), value.isReadOnly(), value.order().equals(ByteOrder.BIG_ENDIAN));
    }

    private static Object buildBuffer(Node node) {
        ByteBuffer buffer = ByteBuffer.wrap(node.bytes(0)).position(node.integer(1));
        return (node.part(2, Boolean.class) ? buffer.asReadOnlyBuffer() : buffer)
                .order(node.part(3, Boolean.class) ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
    }

    private static void addTexts() {
        text(UUID.class, UUID::fromString);
        text(URI.class, URI::create);
        text(Currency.class, Currency::getInstance);
        text(Charset.class, Charset::forName);
        text(File.class, File::new);
        add(URL.class, (value, out) -> out.add(value.toString()), node -> new URL(node.text(0)));
        add(StringBuilder.class, JdkValues::writeCharacters, node -> new StringBuilder(node.text(0)));
        add(StringBuffer.class, JdkValues::writeCharacters, node -> new StringBuffer(node.text(0)));
        add(
                Pattern.class,
                (value, out) -> out.addAll(value.pattern(), value.flags()),
                node -> Pattern.compile(node.text(0), node.integer(1)));
        add(
                Locale.class,
                JdkValues::writeLocale,
                node -> node.parts.size() == 1
                        ? Locale.forLanguageTag(node.text(0))
                        : new Locale(node.text(0), node.text(1), node.text(2)));
        add(
                Path.class,
                (value, out) -> {
                    Assert.isTrue(
                            value.getFileSystem().equals(FileSystems.getDefault()),
                            "The path is in another file system");
                    out.add(value.toString());
                },
                node -> Path.of(node.text(0)));
        add(
                InetAddress.class,
                (value, out) -> {
                    // getHostName() would do a DNS look-up.
                    out.add(value.toString().substring(0, value.toString().lastIndexOf('/')));
                    out.addBytes(value.getAddress());
                },
                node -> InetAddress.getByAddress(node.text(0).isEmpty() ? null : node.text(0), node.bytes(1)));
        add(Class.class, (value, out) -> out.addClass(value), JdkValues::namedClass);
    }

    private static void writeCharacters(CharSequence value, GraphWriter out) throws Exception {
        out.reserve(value.length());
        out.add(value.toString());
    }

    /** A malformed locale, such as {@code new Locale("en_US")}, cannot be restored from its language tag. */
    private static void writeLocale(Locale value, GraphWriter out) throws Exception {
        if (Locale.forLanguageTag(value.toLanguageTag()).equals(value)) {
            out.add(value.toLanguageTag());
        } else {
            out.addAll(value.getLanguage(), value.getCountry(), value.getVariant());
        }
    }

    private static Class<?> namedClass(Node node) throws ClassNotFoundException {
        return node.codec.allowed.load(node.text(0), node.declaredType(), Object.class);
    }

    private static void addHolders() {
        add(
                Optional.class,
                ValueShape.<Optional<?>>generic(
                        "java.util.Optional",
                        Optional.class,
                        (value, out) -> out.add(value.orElse(null)),
                        node -> Optional.ofNullable(node.part(0))));
        add(
                AtomicReference.class,
                ValueShape.<AtomicReference<?>>generic(
                        AtomicReference.class.getName(),
                        AtomicReference.class,
                        (value, out) -> out.add(value.get()),
                        node -> new AtomicReference<>(node.part(0))));
        entry("java.util.AbstractMap$SimpleEntry", AbstractMap.SimpleEntry::new);
        entry("java.util.AbstractMap$SimpleImmutableEntry", AbstractMap.SimpleImmutableEntry::new);
        entry("Map.entry", Map::entry);
        add(
                Monitor.class,
                new ValueShape("monitor", Object.class, Map.of(), List.of(), (value, out) -> {}, node -> new Object()));
    }

    private static void entry(String name, BiFunction<@Nullable Object, @Nullable Object, Object> factory) {
        Class<?> type = factory.apply("", "").getClass();
        add(
                type,
                ValueShape.<Map.Entry<?, ?>>generic(
                        name,
                        type,
                        (value, out) -> out.addAll(value.getKey(), value.getValue()),
                        node -> factory.apply(node.part(0), node.part(1))));
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    private static void addEnumCollections() {
        Map<String, Type> fields = Map.of("enum", String.class);
        add(
                EnumSet.class,
                new <EnumSet<?>>ValueShape(
                        "java.util.EnumSet",
                        EnumSet.class,
                        fields,
                        CollectionShape.itemTypesOf(Set.class),
                        (value, out) -> {
                            out.addClass(enumOf(value.isEmpty() ? EnumSet.complementOf(value) : value, out));
                            out.addItems(value.iterator());
                        },
                        node -> CollectionShape.fill(EnumSet.noneOf((Class) namedClass(node)), node.items())));
        add(
                EnumMap.class,
                new <EnumMap<?, ?>>ValueShape(
                        "java.util.EnumMap",
                        EnumMap.class,
                        fields,
                        CollectionShape.itemTypesOf(Map.class),
                        (value, out) -> {
                            out.addClass(enumOf(value.keySet(), out));
                            out.addEntries(value.entrySet());
                        },
                        node -> CollectionShape.fill(new EnumMap(namedClass(node)), node.items())));
    }

    private static Class<?> enumOf(Set<? extends Enum<?>> some, GraphWriter out) {
        Class<?> type =
                some.isEmpty() ? out.declaredClass(1) : some.iterator().next().getDeclaringClass();
        if (!type.isEnum()) {
            throw new UnstorableResultException(
                    "is empty, and so hides which enum it is for", "Declare the type of its keys.");
        }
        return type;
    }

    private static void addComparators() {
        comparator("Comparator.reverseOrder", Comparator.reverseOrder());
        comparator("String.CASE_INSENSITIVE_ORDER", String.CASE_INSENSITIVE_ORDER);
        Class<?> reversed = String.CASE_INSENSITIVE_ORDER.reversed().getClass();
        add(
                reversed,
                new <Comparator<?>>ValueShape(
                        "Comparator.reversed",
                        reversed,
                        Map.of(),
                        List.of(Comparator.class),
                        (value, out) -> out.add(value.reversed()),
                        node -> Collections.reverseOrder((Comparator<?>) node.part(0))));
    }

    private static void comparator(String name, Comparator<?> only) {
        add(
                only.getClass(),
                new ValueShape(name, only.getClass(), Map.of(), List.of(), (value, out) -> {}, node -> only));
    }

    private static <T> void text(Class<T> type, Function<String, T> parse) {
        add(type, ValueShape.text(type, parse));
    }

    private static <T> void add(Class<T> type, ValueShape.Splitter<T> splitter, ValueShape.Builder builder) {
        add(type, ValueShape.of(type, splitter, builder));
    }

    private static void add(Class<?> type, Shape shape) {
        BY_NAME.put(shape.name, shape);
        BY_CLASS.put(type, shape);
    }
}
