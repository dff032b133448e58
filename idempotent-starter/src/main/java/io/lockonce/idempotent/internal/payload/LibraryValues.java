package io.lockonce.idempotent.internal.payload;

import io.lockonce.support.advice.Supertypes;
import java.io.InputStream;
import java.io.Reader;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Collections;
import java.util.EventObject;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.hibernate.proxy.HibernateProxy;
import org.hibernate.proxy.LazyInitializer;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.io.InputStreamResource;
import org.springframework.core.io.InputStreamSource;
import org.springframework.core.io.Resource;
import org.springframework.stereotype.Component;
import org.springframework.util.ClassUtils;

/** Values whose fields are out of reach, or hold more or less than what a method can read from them. */
final class LibraryValues {

    private static final String PROTOBUF = "com.google.protobuf.MessageLite";
    private static final String UPLOAD = "org.springframework.web.multipart.MultipartFile";
    private static final String PART = "jakarta.servlet.http.Part";
    private static final String ENTITY_PROXY = "org.hibernate.proxy.HibernateProxy";
    private static final Set<String> TEXT = Set.of(
            "org.apache.avro.generic.GenericContainer",
            "org.apache.avro.util.Utf8",
            "groovy.lang.GString",
            "org.springframework.util.MimeType");

    /** Their content has yet to arrive, so their fields could be alike for two different requests. */
    private static final Set<String> PENDING = Set.of(
            "org.reactivestreams.Publisher",
            "org.springframework.http.codec.multipart.Part",
            InputStreamResource.class.getName(),
            InputStream.class.getName(),
            Reader.class.getName(),
            Future.class.getName());

    private LibraryValues() {}

    static boolean isPending(Class<?> type) {
        return Supertypes.isAnyOf(type, PENDING);
    }

    static boolean isOpaque(Class<?> type) {
        return JsonNodes.isNode(type)
                || Supertypes.isAnyOf(type, TEXT)
                || Supertypes.isAnyOf(type, Set.of(PROTOBUF, PART, InputStreamSource.class.getName()));
    }

    /** Returns the entity that a Hibernate proxy has loaded, or else its name and id. It loads nothing. */
    static Object withoutProxy(Object value) {
        return Supertypes.of(value.getClass()).contains(ENTITY_PROXY) ? Entities.behind(value) : value;
    }

    /** Loaded only where Hibernate is present. */
    private static final class Entities {
        static Object behind(Object proxy) {
            LazyInitializer state = ((HibernateProxy) proxy).getHibernateLazyInitializer();
            return state.isUninitialized()
                    ? Map.entry(state.getEntityName(), state.getInternalIdentifier())
                    : state.getImplementation();
        }
    }

    /** Returns what tells an opaque value from one of another class with the same content. */
    static String nameOf(Object value) {
        Class<?> type = value.getClass();
        return Supertypes.isAnyOf(type, TEXT) || Supertypes.of(type).contains(PROTOBUF) ? type.getName() : "";
    }

    /** Returns plain values that say what an opaque one does. */
    static @Nullable Object contentOf(Object value, PayloadWalk walk) throws Exception {
        Set<String> kinds = Supertypes.of(value.getClass());
        if (kinds.contains(PROTOBUF)) {
            return read(value, "toByteArray");
        } else if (kinds.contains(UPLOAD)) {
            return file(
                    value,
                    walk,
                    read(value, "getName"),
                    read(value, "getOriginalFilename"),
                    read(value, "getContentType"));
        } else if (kinds.contains(PART)) {
            return file(
                    value,
                    walk,
                    read(value, "getName"),
                    read(value, "getSubmittedFileName"),
                    read(value, "getContentType"));
        } else if (value instanceof InputStreamSource) {
            return file(value, walk, value instanceof Resource resource ? resource.getFilename() : null);
        }
        return JsonNodes.isNode(value.getClass()) ? JsonTrees.contentOf(value, walk) : value.toString();
    }

    /** Returns all that a class of the JDK's holds, or throws if that is not known. */
    static List<@Nullable Object> partsOfJdkValue(Object value) {
        if (value instanceof Optional<?> optional) {
            return Collections.singletonList(optional.orElse(null));
        } else if (value instanceof Map.Entry<?, ?> entry) {
            return Arrays.asList(entry.getKey(), entry.getValue());
        } else if (value instanceof AtomicReference<?> reference) {
            return Collections.singletonList(reference.get());
        } else if (value instanceof Throwable thrown) {
            return Arrays.asList(thrown.getMessage(), thrown.getCause(), thrown.getSuppressed());
        } else if (value instanceof EventObject event) {
            // The source is either the event's data or the bean that has published it.
            Class<?> source = ClassUtils.getUserClass(event.getSource());
            return List.of(AnnotatedElementUtils.hasAnnotation(source, Component.class) ? source : event.getSource());
        }
        throw PayloadClass.notData(value.getClass());
    }

    private static List<Object> file(Object file, PayloadWalk walk, @Nullable Object... description) throws Exception {
        Callable<InputStream> content = () -> file instanceof InputStreamSource source
                ? source.getInputStream()
                : (InputStream) Objects.requireNonNull(read(file, "getInputStream"));
        return List.of(walk.digestOfFile(file, content), Arrays.asList(description));
    }

    private static @Nullable Object read(Object value, String getter) throws ReflectiveOperationException {
        Method method = value.getClass().getMethod(getter);
        return ClassUtils.getPubliclyAccessibleMethodIfPossible(method, value.getClass())
                .invoke(value);
    }
}
