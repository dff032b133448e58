package io.lockonce.lock.spring;

import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.spi.LockBackend;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportSelector;
import org.springframework.core.type.AnnotationMetadata;

/**
 * Sets up {@link DistributedLock} and a {@link LockTemplate}. An application's own {@code LockTemplate} bean replaces
 * the engine, and its own {@link LockBackend} beans are used in preference to the built-in ones.
 */
@AutoConfiguration(
        afterName = {
            "org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration",
            "org.springframework.boot.autoconfigure.transaction.TransactionAutoConfiguration"
        })
@Import(LockAutoConfiguration.Features.class)
public final class LockAutoConfiguration {

    LockAutoConfiguration() {}

    /**
     * Imports the classes that any jar lists in {@code META-INF/spring/<name of the enclosing class>.imports}. Unlike
     * auto-configurations of their own, they also reach a test that imports only the enclosing class.
     */
    static final class Features implements ImportSelector {

        private final ClassLoader loader;

        Features(ClassLoader loader) {
            this.loader = loader;
        }

        @Override
        public String[] selectImports(AnnotationMetadata importer) {
            return ImportCandidates.load(LockAutoConfiguration.class, loader)
                    .getCandidates()
                    .toArray(String[]::new);
        }
    }
}
