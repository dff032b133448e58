package io.lockonce.idempotent.internal.result.graph;

import java.util.List;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.ResolvableType;

/** Makes the codecs of one application, which share what they learn about classes. */
public final class GraphCodecs {

    final Shapes shapes;
    final AllowedPackages packages;
    final ClassLoader loader;
    final int maxBytes;

    /**
     * Creates the factory.
     *
     * @param own the packages of the application's main class
     * @param listed further packages that results may come from
     */
    public GraphCodecs(BeanFactory beans, ClassLoader loader, List<String> own, List<String> listed, int maxBytes) {
        shapes = new Shapes(beans);
        packages = new AllowedPackages(own, listed);
        this.loader = loader;
        this.maxBytes = maxBytes;
    }

    /** Returns a codec for the results, of a declared type, that the code of a class returns. */
    public GraphCodec create(ResolvableType declared, Class<?> owner) {
        return new GraphCodec(this, declared, owner);
    }
}
