package io.lockonce.idempotent.internal.result;

import io.lockonce.idempotent.ResultCodec;
import io.lockonce.idempotent.internal.http.HttpResults;
import io.lockonce.idempotent.internal.result.graph.GraphCodec;
import io.lockonce.idempotent.internal.result.graph.GraphCodecs;
import io.lockonce.idempotent.internal.result.graph.UnstorableResultException;
import java.io.InputStream;
import java.io.Reader;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.BaseStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.InputStreamSource;
import org.springframework.http.HttpEntity;
import org.springframework.http.ResponseEntity;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Stores a result as a Java value, or as JSON if the application has its own codec. Format 1 records and results given
 * by operators are JSON too, and are read as the declared type.
 */
final class ValueFormat implements ResultFormat {

    /** Writing one of these would use it up. */
    private static final List<Class<?>> STREAMS =
            List.of(InputStream.class, Reader.class, BaseStream.class, Iterator.class, InputStreamSource.class);

    private final ResultCodec codec;
    private final boolean entity;
    private final ResolvableType body;
    private final Type bodyType;

    private final GraphCodec graph;
    private final Supplier<GraphCodec> bodyGraph;

    ValueFormat(ResultCodec codec, GraphCodecs graphs, ResolvableType declared, Class<?> owner) {
        this.codec = codec;
        entity = HttpResults.WEB && HttpEntity.class.isAssignableFrom(declared.toClass());
        body = entity ? declared.as(HttpEntity.class).getGeneric() : declared;
        bodyType = ClassUtils.isVoidType(body.toClass()) ? Object.class : resolved(body, 0);
        graph = graphs.create(orObject(declared), owner);
        bodyGraph = entity ? SingletonSupplier.of(() -> graphs.create(orObject(body), owner)) : () -> graph;
    }

    private static ResolvableType orObject(ResolvableType type) {
        return ClassUtils.isVoidType(type.toClass()) ? ResolvableType.forClass(Object.class) : type;
    }

    /** Returns why no result of the declared type could be kept, or else null. */
    @Nullable
    UnstorableResultException refusal() {
        return codec instanceof DefaultCodec ? graph.refusal() : null;
    }

    /** Tells whether the declared type is a stream, which can be read only once. */
    boolean isStream() {
        return isStream(body.toClass());
    }

    @Override
    public StoredResult write(@Nullable Object result) throws Exception {
        if (codec instanceof DefaultCodec) {
            return StoredResult.of(StoredResult.Kind.OBJECT, graph.write(result));
        }
        ResultFormats.requireNoStream(result);
        return withHeadOf(result, StoredResult.Kind.VALUE, codec.write(HttpResults.unwrap(result), bodyType));
    }

    /** Stores the body separately from status and headers, since the method may return either an entity or a body. */
    StoredResult writeResolved(@Nullable Object result) throws Exception {
        return codec instanceof DefaultCodec
                ? withHeadOf(result, StoredResult.Kind.RESOLVED, graph.write(HttpResults.unwrap(result)))
                : write(result);
    }

    private static StoredResult withHeadOf(@Nullable Object result, StoredResult.Kind kind, String body) {
        return HttpResults.WEB && result instanceof HttpEntity<?>
                ? Entities.store(result, kind, body)
                : StoredResult.of(kind, body);
    }

    @Override
    public @Nullable Object read(StoredResult stored) throws Exception {
        if (stored.kind() == StoredResult.Kind.OBJECT) {
            return graph.read(stored.body());
        }
        boolean rendered = stored.isRendered();
        Object value;
        if (ClassUtils.isVoidType(body.toClass()) || stored.body().isEmpty()) {
            value = null;
        } else if (stored.kind() == StoredResult.Kind.RESOLVED) {
            value = bodyGraph.get().read(stored.body());
        } else if (rendered && (bodyType == String.class || bodyType == byte[].class)) {
            value = bodyType == String.class ? stored.body() : stored.bytes();
        } else {
            value = codec.read(stored.body(), bodyType);
        }
        boolean wasEntity = stored.status() != 0 && !rendered;
        boolean wantsEntity = entity ? value != null || stored.status() != 0 : wasEntity && bodyType == Object.class;
        return wantsEntity ? Entities.restore(stored, value) : value;
    }

    static boolean isStream(Class<?> type) {
        return type != ByteArrayResource.class && STREAMS.stream().anyMatch(stream -> stream.isAssignableFrom(type));
    }

    /** Replaces type variables and wildcards with what they stand for. A bound can mention itself, hence the depth. */
    private static Type resolved(ResolvableType type, int depth) {
        if (!type.hasGenerics() || depth > 16) {
            return type.getType() instanceof GenericArrayType generic ? generic : type.toClass();
        }
        ResolvableType[] arguments = Stream.of(type.getGenerics())
                .map(argument -> ResolvableType.forType(resolved(argument, depth + 1)))
                .toArray(ResolvableType[]::new);
        return ResolvableType.forClassWithGenerics(type.toClass(), arguments).getType();
    }

    /** Loaded only where Spring Web is present. */
    private static final class Entities {

        static StoredResult store(Object entity, StoredResult.Kind kind, String body) {
            List<Map.Entry<String, String>> headers = new ArrayList<>();
            ((HttpEntity<?>) entity)
                    .getHeaders()
                    .forEach((name, values) -> values.forEach(value -> headers.add(Map.entry(name, value))));
            return new StoredResult(kind, HttpResults.status(entity), headers, body);
        }

        static Object restore(StoredResult stored, @Nullable Object body) {
            ResponseEntity.BodyBuilder entity = ResponseEntity.status(stored.status() == 0 ? 200 : stored.status());
            stored.headers().forEach(header -> entity.header(header.getKey(), header.getValue()));
            return entity.body(body);
        }
    }
}
