package io.lockonce.consumers;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringBootVersion;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.aot.AbstractAotProcessor.Settings;
import org.springframework.context.aot.ContextAotProcessor;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.SpringVersion;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.util.ClassUtils;

/** What holds for every consumer. Its context is closed with the class, so before the servers that it uses. */
@DirtiesContext
public abstract class ConsumerContract {

    private static final String BOOT = System.getProperty("expected.boot");
    private static final boolean BOOT_3 = BOOT.startsWith("3.");

    /** Returns what the application has asked for, directly or through Spring Boot's starters. */
    protected abstract Set<Library> libraries();

    /** Returns the class of the bean with the annotated methods. */
    protected abstract Class<?> annotatedBean();

    /** Returns the class of an argument that the bean's key expressions read. */
    protected abstract Class<?> argument();

    @Test
    void runsOnTheJdkThatWasAskedFor() {
        assertThat(Runtime.version().feature()).isEqualTo(Integer.getInteger("expected.jdk"));
    }

    @Test
    void runsOnTheBootLineThatWasAskedFor() {
        assertThat(SpringBootVersion.getVersion()).isEqualTo(BOOT);
        assertThat(SpringVersion.getVersion()).startsWith(BOOT_3 ? "6." : "7.");
        String otherJackson =
                BOOT_3 ? "tools.jackson.databind.ObjectMapper" : "com.fasterxml.jackson.databind.ObjectMapper";
        assertThat(ClassUtils.isPresent(otherJackson, null)).as(otherJackson).isFalse();
    }

    @Test
    void hasNoLibraryThatItDidNotAskFor() {
        assertThat(Stream.of(Library.values()).filter(Library::isPresent))
                .containsExactlyInAnyOrderElementsOf(libraries());
    }

    @Test
    void aheadOfTimeProcessingWritesTheHints(@TempDir Path output) throws IOException {
        Settings settings = Settings.builder()
                .sourceOutput(output.resolve("sources"))
                .classOutput(output.resolve("classes"))
                .resourceOutput(output.resolve("resources"))
                .groupId("group")
                .artifactId("artifact")
                .build();
        new ContextAotProcessor(annotatedBean(), settings) {
            @Override
            protected GenericApplicationContext prepareApplicationContext(Class<?> bean) {
                var context = new AnnotationConfigApplicationContext();
                context.register(bean);
                return context;
            }
        }.process();

        // The files' names and format differ between the Boot lines.
        StringBuilder hints = new StringBuilder();
        try (Stream<Path> files = Files.list(output.resolve("resources/META-INF/native-image/group/artifact"))) {
            for (Path file : files.toList()) {
                hints.append(Files.readString(file));
            }
        }
        assertThat(hints).contains(".lua", ".sql", argument().getName());
    }
}
