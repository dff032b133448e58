package io.lockonce.idempotent.internal.result.graph;

import java.lang.reflect.Type;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.core.ResolvableType;

/** Makes the codecs of one application, which share what they learn about classes. */
public final class GraphCodecs {

    final ShapeRegistry shapes;
    final AllowedPackages packages;
    final ClassLoader loader;
    final int maxBytes;

    /**
     * Creates the factory.
     *
     * @param own the packages of the application's main class
     * @param listed further packages that results may come from
     */
    public GraphCodecs(
            List<ShapeProvider> providers, ClassLoader loader, List<String> own, List<String> listed, int maxBytes) {
        shapes = new ShapeRegistry(providers);
        packages = new AllowedPackages(own, listed);
        this.loader = loader;
        this.maxBytes = maxBytes;
    }

    /** Returns a codec for the results, of a declared type, that the code of a class returns. */
    public GraphCodec create(ResolvableType declared, Class<?> owner) {
        return new GraphCodec(this, declared, owner);
    }

    /** Returns the classes outside the JDK that values of these types can be or hold, by their declarations. */
    public static List<Class<?>> classesReachableFrom(List<ResolvableType> types) {
        // The first has the type variables filled in, and the second has type arguments of any depth.
        Stream<Type> roots = types.stream()
                .flatMap(type -> Stream.concat(new DeclaredTypes().of(type).classes(), Stream.of(type.getType())));
        return ReachableClasses.from(roots).values().stream()
                .filter(type -> !ShapeRegistry.isJdk(type))
                .toList();
    }
}
