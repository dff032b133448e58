package io.lockonce.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.model.AccessModifier;
import japicmp.model.JApiBehavior;
import japicmp.model.JApiChangeStatus;
import japicmp.model.JApiClass;
import japicmp.model.JApiCompatibility;
import japicmp.model.JApiMethod;
import japicmp.model.JApiParameter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Code for the release's documented API still compiles and links with this build, by japicmp's rules. */
class ApiCheck {

    private static final Path BREAKS = Path.of("api-breaks.txt");

    /** Types below {@code io.lockonce}, with those nested in them. A star is every type of one package. */
    private static final List<String> API = List.of(
            "idempotent.*",
            "lock.*",
            "lock.spi.*",
            "lock.engine.LockEngine",
            "lock.jdbc.Fence",
            "lock.spring.DistributedLock",
            "lock.spring.LockAutoConfiguration",
            "lock.spring.OnTimeout",
            "lock.spring.integration.LockonceLockRegistry",
            "lock.zookeeper.ZooKeeperLockBackend",
            "jdbc.SchemaMode",
            "support.AdviceOrder",
            "test.*",
            "test.server.*",
            "test.spring.*");

    /** These are public only so that the engine can read a request. No page names them. */
    private static final Pattern NOT_API = Pattern.compile("idempotent\\.\\w+Request(\\$Settings|#settings\\().*");

    @Test
    void onlyTheListedBreaksAreMade() throws IOException {
        List<JApiClass> types = compare();
        Set<String> breaks = new TreeSet<>();
        for (String entry : API) {
            List<JApiClass> matching = types.stream()
                    .filter(type -> type.getChangeStatus() != JApiChangeStatus.NEW)
                    .filter(type -> name(type).matches(entry.replace(".", "\\.").replace("*", "\\w+") + "(\\$.*)?"))
                    .toList();
            assertThat(matching).as("the release's types in %s", entry).isNotEmpty();
            matching.stream().flatMap(ApiCheck::breaks).forEach(breaks::add);
        }
        breaks.removeIf(NOT_API.asMatchPredicate());

        List<String> listed = Files.readAllLines(BREAKS).stream()
                .filter(line -> !line.isBlank() && !line.startsWith("#"))
                .toList();
        assertThat(breaks)
                .as("the API's breaks, which must be just those in %s", BREAKS.toAbsolutePath())
                .containsExactlyInAnyOrderElementsOf(listed);
    }

    private static List<JApiClass> compare() {
        JarArchiveComparatorOptions options = new JarArchiveComparatorOptions();
        options.setAccessModifier(AccessModifier.PROTECTED);
        options.setClassPathMode(JarArchiveComparatorOptions.ClassPathMode.TWO_SEPARATE_CLASSPATHS);
        options.setOldClassPath(
                Jars.releaseClassPath().stream().map(Path::toString).toList());
        options.setNewClassPath(Jars.classPath().stream().map(Path::toString).toList());
        // Internal classes extend those of optional libraries, such as Kafka, which are not here.
        options.getIgnoreMissingClasses().setIgnoreAllMissingClasses(true);
        return new JarArchiveComparator(options).compare(archives(Jars.release()), archives(Jars.current()));
    }

    private static List<JApiCmpArchive> archives(List<Path> jars) {
        assertThat(jars)
                .as("the jars that Maven's package phase builds")
                .isNotEmpty()
                .allMatch(Files::isRegularFile);
        return jars.stream().map(jar -> new JApiCmpArchive(jar.toFile(), "0")).toList();
    }

    private static Stream<String> breaks(JApiClass type) {
        String name = name(type);
        if (type.getChangeStatus() == JApiChangeStatus.REMOVED) {
            return Stream.of(name + " CLASS_REMOVED");
        }
        return Stream.of(
                        breaks(name, type),
                        breaks(name, type.getSuperclass()),
                        type.getInterfaces().stream().flatMap(parent -> breaks(name, parent)),
                        type.getFields().stream().flatMap(field -> breaks(name + "#" + field.getName(), field)),
                        type.getConstructors().stream().flatMap(each -> breaks(name + signature(each), each)),
                        type.getMethods().stream()
                                .filter(method -> !isNewAttributeWithDefault(method))
                                .flatMap(each -> breaks(name + signature(each), each)))
                .flatMap(lines -> lines);
    }

    private static Stream<String> breaks(String name, JApiCompatibility element) {
        return element.getCompatibilityChanges().stream()
                .filter(change -> !change.isBinaryCompatible() || !change.isSourceCompatible())
                .map(change -> name + " " + change.getType());
    }

    /** To japicmp, an annotation's attribute is an abstract method, even if nobody has to give it. */
    private static boolean isNewAttributeWithDefault(JApiMethod method) {
        return method.getChangeStatus() == JApiChangeStatus.NEW
                && method.getNewMethod().get().getMethodInfo2().getAttribute("AnnotationDefault") != null;
    }

    private static String name(JApiClass type) {
        return type.getFullyQualifiedName().replace("io.lockonce.", "");
    }

    private static String signature(JApiBehavior member) {
        return member.getParameters().stream()
                .map(JApiParameter::getType)
                .map(type -> type.substring(type.lastIndexOf('.') + 1))
                .collect(Collectors.joining(",", "#" + member.getName() + "(", ")"));
    }
}
