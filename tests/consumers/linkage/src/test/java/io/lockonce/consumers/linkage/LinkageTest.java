package io.lockonce.consumers.linkage;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;

/**
 * The jars are compiled against the newest Boot line. A call can so bind to an overload that the older one lacks, which
 * shows only when that line of code runs.
 */
class LinkageTest {

    /** Libraries whose versions Spring Boot does not choose, and the servers of the fixtures. */
    private static final String UNMANAGED =
            "(org/(redisson|mybatis|apache/(curator|zookeeper|ibatis|rocketmq)|springframework/cloud)"
                    + "|com/baomidou|kafka)/.*";

    /** Classes that are loaded on only one of the lines, or only by the fixtures. */
    private static final String EXEMPT = "io/lockonce/(test/server/.*|.*/("
            + (System.getProperty("expected.boot").startsWith("3.")
                    ? "Jackson3Codec|JsonNodes\\$Jackson3|HealthAutoConfiguration"
                    : "Jackson2Codec|Boot3HealthAutoConfiguration")
            + ")(\\$.*)?)";

    private static final Map<String, Optional<ClassFile>> FILES = new HashMap<>();
    private static final List<ClassFile> PRODUCT = new ArrayList<>();

    @BeforeAll
    static void readTheJars() throws IOException {
        for (Resource file :
                new PathMatchingResourcePatternResolver().getResources("classpath*:io/lockonce/**/*.class")) {
            ClassFile type = new ClassFile(file.getContentAsByteArray());
            if (!type.name.matches(EXEMPT) && !type.name.startsWith("io/lockonce/consumers/")) {
                PRODUCT.add(type);
            }
        }
        assertThat(PRODUCT).anyMatch(type -> type.name.endsWith("/JedisServerConnection"));
    }

    @Test
    void everyMemberThatIsUsedExists() {
        Set<String> missing = new TreeSet<>();
        for (ClassFile type : PRODUCT) {
            type.uses.stream()
                    .filter(use -> !use.owner().matches(UNMANAGED + "|java/.*|\\[.*"))
                    .filter(use -> hierarchy(use.owner()).noneMatch(owner -> owner.declared.contains(use.member())))
                    .forEach(use -> missing.add(type.name + " uses " + use.owner() + "." + use.member()));
        }

        assertThat(missing).isEmpty();
    }

    @Test
    void everyAbstractMethodIsImplemented() {
        Set<String> missing = new TreeSet<>();
        for (ClassFile type : PRODUCT.stream().filter(each -> each.concrete).toList()) {
            List<ClassFile> hierarchy = hierarchy(type.name).toList();
            hierarchy.stream()
                    .flatMap(owner -> owner.withoutBody.stream())
                    .filter(method -> hierarchy.stream().noneMatch(owner -> owner.implementsMethod(method)))
                    .forEach(method -> missing.add(type.name + " lacks " + method));
        }

        assertThat(missing).isEmpty();
    }

    /** Returns the class and its supertypes, as far as they exist. */
    private static Stream<ClassFile> hierarchy(String name) {
        return FILES.computeIfAbsent(name, LinkageTest::read).stream()
                .flatMap(type ->
                        Stream.concat(Stream.of(type), type.parents.stream().flatMap(LinkageTest::hierarchy)));
    }

    private static Optional<ClassFile> read(String name) {
        Resource file = new ClassPathResource(name + ".class");
        try {
            return file.exists() ? Optional.of(new ClassFile(file.getContentAsByteArray())) : Optional.empty();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
