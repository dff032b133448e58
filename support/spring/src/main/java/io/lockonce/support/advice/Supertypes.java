package io.lockonce.support.advice;

import java.util.Collections;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Recognises types of libraries that may be absent, by name. */
public final class Supertypes {

    private static final ClassValue<Set<String>> NAMES = new ClassValue<>() {
        @Override
        protected Set<String> computeValue(Class<?> type) {
            Stream<String> inherited = Stream.concat(
                            Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
                    .flatMap(parent -> get(parent).stream());
            return Stream.concat(Stream.of(type.getName()), inherited).collect(Collectors.toUnmodifiableSet());
        }
    };

    private Supertypes() {}

    /** Returns the names of the type and of everything that it extends or implements. */
    public static Set<String> of(Class<?> type) {
        return NAMES.get(type);
    }

    /** Tells whether the type is one of the named ones, or a subtype. */
    public static boolean isAnyOf(Class<?> type, Set<String> names) {
        return !Collections.disjoint(names, of(type));
    }
}
