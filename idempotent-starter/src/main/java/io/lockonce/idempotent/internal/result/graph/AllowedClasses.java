package io.lockonce.idempotent.internal.result.graph;

import io.lockonce.internal.Keys;
import java.io.IOException;
import java.io.InputStream;
import java.util.Collection;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.asm.ClassReader;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** Decides whether a class that a stored result names may be loaded, without loading it. */
final class AllowedClasses {

    private static final Pattern CLASS_NAME = Pattern.compile("[^/\\\\;\\[\\p{Cntrl}]{1,1000}");

    private final AllowedPackages packages;
    private final ClassLoader loader;
    private final Supplier<Map<String, Class<?>>> reachable;

    AllowedClasses(DeclaredType declared, AllowedPackages packages, ClassLoader loader) {
        this.packages = packages;
        this.loader = loader;
        reachable = SingletonSupplier.of(() -> ReachableClasses.from(declared.classes()));
    }

    /** Returns the classes that the declared type leads to. */
    Collection<Class<?>> reachable() {
        return reachable.get().values();
    }

    /** Returns the class, not initialised, or throws. It is loaded only if it is allowed and has the supertype. */
    Class<?> load(String name, DeclaredType declaredType, Class<?> supertype) throws ClassNotFoundException {
        if (name.endsWith("[]")) {
            if (!supertype.isArray() && !supertype.isAssignableFrom(Object[].class)) {
                throw DeclaredType.misfit("an array", supertype);
            }
            Class<?> element = supertype.isArray() ? supertype.componentType() : Object.class;
            return load(name.substring(0, name.length() - 2), declaredType, element)
                    .arrayType();
        }
        Class<?> known = declaredType
                .classes()
                .filter(type -> type.getName().equals(name))
                .findAny()
                .orElseGet(() -> JdkValues.classNamed(name));
        known = known != null ? known : reachable.get().get(name);
        if (known != null) {
            return known;
        }
        if (!CLASS_NAME.matcher(name).matches() || !(LibraryShapes.isKnown(name) || packages.include(name))) {
            throw new UnstorableResultException(
                    "is a " + Keys.quote(name) + ", which is outside the application's packages",
                    "If it is plain data, add " + Keys.quote(ClassUtils.getPackageName(name))
                            + " to lockonce.idempotent.result-packages.");
        }
        if (supertype != Object.class
                && !mayExtend(name.replace('.', '/'), supertype.getName().replace('.', '/'))) {
            throw DeclaredType.misfit("a " + Keys.quote(name), supertype);
        }
        return Class.forName(name, false, loader);
    }

    /** Asks the class files. Where there is none, as in a native image, the loaded class is checked instead. */
    private boolean mayExtend(String name, String supertype) {
        if (name.equals(supertype)) {
            return true;
        }
        ClassReader file;
        try (InputStream bytes = loader.getResourceAsStream(name + ".class")) {
            if (bytes == null) {
                return true;
            }
            file = new ClassReader(bytes);
        } catch (IOException | IllegalArgumentException e) {
            return true;
        }
        return Stream.concat(Stream.ofNullable(file.getSuperName()), Stream.of(file.getInterfaces()))
                .anyMatch(parent -> mayExtend(parent, supertype));
    }
}
