package io.lockonce.idempotent.internal.result.graph;

import io.lockonce.support.advice.Supertypes;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpHeaders;
import org.springframework.util.ClassUtils;
import org.springframework.util.LinkedCaseInsensitiveMap;
import org.springframework.util.ReflectionUtils;

/** The libraries' types that any result may hold. Most are plain data; the rest have a shape here. */
final class LibraryShapes {

    private static final Pattern KNOWN = Pattern.compile(String.join(
            "|",
            "org\\.springframework\\.data\\.(domain\\.[\\w$]+|jpa\\.domain\\.JpaSort(\\$JpaOrder)?"
                    + "|web\\.PagedModel|util\\.Pair)",
            "org\\.springframework\\.http\\.((Http|Response)Entity|ProblemDetail|Http(Status|Method|Headers)"
                    + "|DefaultHttpStatusCode|MediaType)",
            "org\\.springframework\\.util\\.(LinkedCaseInsensitiveMap|LinkedMultiValueMap"
                    + "|MultiValueMapAdapter|MimeType)",
            "org\\.springframework\\.core\\.io\\.ByteArrayResource",
            "com\\.baomidou\\.mybatisplus\\.(extension\\.plugins\\.pagination\\.Page(DTO)?"
                    + "|core\\.metadata\\.(IPage|OrderItem))",
            "com\\.github\\.pagehelper\\.Page(Info|Serializable)?",
            "(tools|com\\.fasterxml)\\.jackson\\.databind\\.(JsonNode|node\\.(\\w+Node|JsonNodeFactory))",
            "com\\.google\\.protobuf\\.(Any|Duration|Empty|FieldMask|Struct|Timestamp|\\w*Value|ByteString"
                    + "|\\w+ArrayList)",
            "com\\.google\\.common\\.collect\\.Immutable(List|Set|Map)",
            "kotlin\\.(Unit|Pair|Triple|Result|U(Byte|Short|Int|Long)|time\\.Duration|ranges\\.\\w+(Range|Progression)"
                    + "|\\w+LazyImpl|collections\\.(Empty(List|Set|Map)|ArrayDeque|builders\\.[\\w$]+))",
            "org\\.hibernate\\.collection\\.spi\\.Persistent\\w+",
            "org\\.slf4j\\.Logger"));

    private static final String GUAVA = "com.google.common.collect.";
    private static final Set<String> SPECIAL_GUAVA =
            Set.of("java.util.SortedSet", "java.util.SortedMap", GUAVA + "BiMap");

    /** Stored under these names, whichever private subclass a value has. */
    private static final Set<String> ABSTRACT = Set.of(
            GUAVA + "ImmutableList", GUAVA + "ImmutableSet", GUAVA + "ImmutableMap", "com.google.protobuf.ByteString");

    private LibraryShapes() {}

    static boolean isKnown(String className) {
        return KNOWN.matcher(className).matches();
    }

    /** Returns the shape of a class whose fields are not the way to store it, or else null. */
    static @Nullable Shape of(Class<?> type, ShapeRegistry shapes) {
        Set<String> kinds = Supertypes.of(type);
        if (type == JdkValues.Monitor.class) {
            return JdkValues.of(type);
        }
        if (ABSTRACT.contains(type.getName())) {
            return type.getName().startsWith(GUAVA) ? guava(type) : bytes(type, "size", "copyFrom");
        }
        if (Supertypes.isAnyOf(type, ABSTRACT) && !Supertypes.isAnyOf(type, SPECIAL_GUAVA)) {
            return shapes.of(type.getSuperclass());
        }
        if (kinds.contains("com.google.protobuf.MessageLite")) {
            return ClassUtils.hasMethod(type, "parseFrom", byte[].class)
                    ? bytes(type, "getSerializedSize", "parseFrom")
                    : new RefusedShape(type, "a message with no generated class", "Return its bytes instead.");
        }
        if (kinds.contains("org.springframework.http.HttpHeaders")) {
            return Web.HEADERS;
        }
        if (Logger.class.isAssignableFrom(type)) {
            return ValueShape.of(
                    Logger.class,
                    (value, out) -> out.add(value.getName()),
                    node -> LoggerFactory.getLogger(node.text(0)));
        }
        return type == LinkedCaseInsensitiveMap.class ? caseInsensitiveMap() : null;
    }

    private static Shape guava(Class<?> type) {
        boolean map = Map.class.isAssignableFrom(type);
        Method copyOf = ClassUtils.getMethod(type, "copyOf", map ? Map.class : Collection.class);
        return new CollectionShape(
                type.getName(),
                type,
                (order, items) -> copyOf.invoke(null, map ? CollectionShape.fill(new LinkedHashMap<>(), items) : items),
                null);
    }

    /** Protobuf's own form, which has its own rules for fields that come and go. */
    private static Shape bytes(Class<?> type, String sizeMethod, String factoryMethod) {
        Method size = ClassUtils.getMethod(type, sizeMethod);
        Method toBytes = ClassUtils.getMethod(type, "toByteArray");
        Method factory = ClassUtils.getMethod(type, factoryMethod, byte[].class);
        Stream.of(size, toBytes, factory).forEach(ReflectionUtils::makeAccessible);
        boolean extendable = Supertypes.of(type).stream().anyMatch(name -> name.endsWith("$ExtendableMessage"));
        return ValueShape.of(
                type,
                (value, out) -> {
                    out.reserve((Integer) size.invoke(value));
                    Object bytes = toBytes.invoke(value);
                    if (extendable && !value.equals(factory.invoke(null, bytes))) {
                        throw new UnstorableResultException(
                                "is a message with extensions", "Return its bytes instead.");
                    }
                    out.addBytes((byte[]) bytes);
                },
                node -> factory.invoke(null, (Object) node.bytes(0)));
    }

    /** What JdbcTemplate makes of a row. */
    private static Shape caseInsensitiveMap() {
        return new <LinkedCaseInsensitiveMap<?>>ValueShape(
                LinkedCaseInsensitiveMap.class.getName(),
                LinkedCaseInsensitiveMap.class,
                Map.of("locale", Locale.class),
                CollectionShape.itemTypesOf(Map.class),
                (value, out) -> {
                    out.add(value.getLocale());
                    out.addEntries(value.entrySet());
                },
                node -> CollectionShape.fill(new LinkedCaseInsensitiveMap<>(node.part(0, Locale.class)), node.items()));
    }

    /** Loaded only where Spring Web is present. */
    private static final class Web {

        static final Shape HEADERS = ValueShape.of(HttpHeaders.class, Web::write, Web::build);

        /** Leaves out cookies, which may be credentials, and so must be neither stored nor replayed. */
        private static void write(HttpHeaders headers, GraphWriter out) throws Exception {
            out.add(headers.getClass().getSimpleName().startsWith("ReadOnly"));
            for (Map.Entry<String, List<String>> header : headers.headerSet()) {
                if (!header.getKey().toLowerCase(Locale.ROOT).startsWith("set-cookie")) {
                    for (String value : header.getValue()) {
                        out.addAll(header.getKey(), value);
                    }
                }
            }
        }

        private static Object build(Node node) {
            HttpHeaders headers = new HttpHeaders();
            for (int i = 1; i < node.parts.size(); i += 2) {
                headers.add(node.text(i), (String) node.part(i + 1));
            }
            return node.part(0, Boolean.class) ? HttpHeaders.readOnlyHttpHeaders(headers) : headers;
        }
    }
}
