package io.lockonce.support.boot;

import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.annotation.ImportSelector;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.util.ClassUtils;

/**
 * Imports the classes that any jar lists in {@code META-INF/spring/<name of the importing class>.imports}. Unlike
 * auto-configurations of their own, they also reach a test that imports only that class.
 */
public final class ListedImports implements ImportSelector {

    private final ClassLoader loader;

    ListedImports(ClassLoader loader) {
        this.loader = loader;
    }

    @Override
    public String[] selectImports(AnnotationMetadata importer) {
        Class<?> importing = ClassUtils.resolveClassName(importer.getClassName(), loader);
        return ImportCandidates.load(importing, loader).getCandidates().toArray(String[]::new);
    }
}
