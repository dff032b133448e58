package io.lockonce.architecture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.reflection;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.resource;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.beans.factory.aot.AotServices;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;

/** Compares the hints for a native image with what the jars hold, so that an addition cannot be forgotten. */
class RuntimeHintsTest {

    private static final RuntimeHints HINTS = new RuntimeHints();

    @BeforeAll
    static void register() {
        AotServices.factories().load(RuntimeHintsRegistrar.class).stream()
                .filter(registrar -> registrar.getClass().getName().startsWith("io.lockonce."))
                .forEach(registrar -> registrar.registerHints(HINTS, RuntimeHintsTest.class.getClassLoader()));
    }

    @Test
    void everyResourceIsKept() throws IOException {
        List<String> resources = files("io/lockonce/").keySet().stream()
                .filter(path -> !path.endsWith(".class"))
                .toList();

        assertThat(resources)
                .contains("io/lockonce/lock/redis/redlock/vote.lua", "io/lockonce/idempotent/schema-h2.sql")
                .allMatch(path -> resource().forResource(path).test(HINTS));
    }

    @Test
    void everyServiceProviderIsKept() throws IOException, ReflectiveOperationException {
        Map<String, Resource> services = files("META-INF/services/");
        services.keySet().removeIf(path -> !path.startsWith("META-INF/services/io.lockonce."));

        assertThat(services.keySet())
                .isNotEmpty()
                .allMatch(path -> resource().forResource(path).test(HINTS));
        for (Resource service : services.values()) {
            for (String provider :
                    service.getContentAsString(StandardCharsets.UTF_8).strip().split("\\s+")) {
                assertThat(HINTS)
                        .matches(reflection()
                                .onConstructorInvocation(Class.forName(provider).getConstructor()));
            }
        }
    }

    @Test
    void everyClassThatIsLookedUpByNameIsKept() throws IOException {
        Set<String> names = new TreeSet<>();
        for (Map.Entry<String, Resource> file : files("io/lockonce/").entrySet()) {
            if (file.getKey().endsWith(".class") && !file.getKey().endsWith("Hints.class")) {
                names.addAll(LookUps.in(file.getValue()));
            }
        }

        assertThat(names)
                .contains("io.lettuce.core.RedisClient", "org.hibernate.Session")
                .allMatch(name -> reflection().onType(TypeReference.of(name)).test(HINTS));
    }

    /** Returns the product's files by their paths. Tests and their support never go into an image. */
    private static Map<String, Resource> files(String folder) throws IOException {
        Map<String, Resource> files = new TreeMap<>();
        for (Resource file : new PathMatchingResourcePatternResolver().getResources("classpath*:" + folder + "**")) {
            String url = file.getURL().toString();
            if (file.isReadable()) {
                files.put(url.substring(url.lastIndexOf(folder)), file);
            }
        }
        files.keySet().removeIf(path -> path.matches("io/lockonce/(test|architecture)/.*"));
        return files;
    }

    /** Finds the class names in a class that looks classes up. ArchUnit does not see string constants. */
    private static final class LookUps extends ClassVisitor {

        private final Set<String> names = new HashSet<>();
        private boolean looksUp;

        private LookUps() {
            super(SpringAsmInfo.ASM_VERSION);
        }

        static Set<String> in(Resource file) throws IOException {
            LookUps found = new LookUps();
            new ClassReader(file.getContentAsByteArray()).accept(found, 0);
            return found.looksUp ? found.names : Set.of();
        }

        @Override
        public MethodVisitor visitMethod(int access, String name, String type, String signature, String[] thrown) {
            return new MethodVisitor(SpringAsmInfo.ASM_VERSION) {
                @Override
                public void visitLdcInsn(Object constant) {
                    if (constant instanceof String text && text.matches("([a-z]\\w*\\.){2,}[A-Z][\\w$]+")) {
                        names.add(text);
                    }
                }

                @Override
                public void visitMethodInsn(int opcode, String owner, String method, String type, boolean onInterface) {
                    looksUp |= (owner + "." + method)
                            .matches(".*/(Class(Utils)?\\.(isPresent|forName|resolveClassName)|OptionalBeans\\.count"
                                    + "|\\w+Configuration\\.(hasBean|hasClass|isSet))");
                }
            };
        }
    }
}
