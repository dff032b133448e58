package io.lockonce.test.spring;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationImportSelector;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.annotation.Import;
import org.springframework.core.annotation.AnnotationAttributes;
import org.springframework.core.type.AnnotationMetadata;

/** Gives a test slice the auto-configuration of whichever starters the application has, in Spring Boot's order. */
@Import(StarterImports.Selector.class)
final class StarterImports {

    static final class Selector extends AutoConfigurationImportSelector {

        @Override
        protected List<String> getCandidateConfigurations(
                AnnotationMetadata metadata, @Nullable AnnotationAttributes attributes) {
            return ImportCandidates.load(AutoConfiguration.class, getBeanClassLoader()).getCandidates().stream()
                    .filter(name ->
                            name.startsWith("io.lockonce.") || name.equals(AopAutoConfiguration.class.getName()))
                    .toList();
        }

        /** A slice turns auto-configuration off. */
        @Override
        protected boolean isEnabled(AnnotationMetadata metadata) {
            return true;
        }

        /** There is no {@code @EnableAutoConfiguration} to read. */
        @Override
        protected AnnotationAttributes getAttributes(AnnotationMetadata metadata) {
            return new AnnotationAttributes();
        }

        @Override
        protected Set<String> getExclusions(AnnotationMetadata metadata, @Nullable AnnotationAttributes attributes) {
            return Set.copyOf(getExcludeAutoConfigurationsProperty());
        }
    }
}
