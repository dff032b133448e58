package io.lockonce.architecture;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/** An application that uses only the API never has to name an internal type. */
class ApiRulesTest {

    /** Public types below {@code io.lockonce}, with those nested in them. A star is every one in the package. */
    private static final List<String> API = List.of(
            "idempotent.*",
            "lock.*",
            "lock.spi.*",
            "lock.engine.EngineSettings",
            "lock.engine.LockAdmin",
            "lock.engine.LockEngine",
            "lock.etcd.*",
            "lock.jdbc.*",
            "lock.leader.*",
            "lock.local.*",
            "lock.spring.*",
            "lock.spring.integration.*",
            "lock.zookeeper.*",
            "jdbc.MigrationTool",
            "jdbc.SchemaMode",
            "support.*",
            "test.*",
            "test.server.*",
            "test.spring.*");

    @Test
    void everyEntryNamesAType() {
        assertThat(API).allMatch(entry -> Product.CLASSES.stream().anyMatch(type -> matches(entry, type)));
    }

    @Test
    void noSignatureOfTheApiHasAnInternalType() {
        Set<String> leaks = new TreeSet<>();
        for (JavaClass type : Product.CLASSES) {
            if (!isApi(type)) {
                continue;
            }
            List<JavaType> header = new ArrayList<>(type.getInterfaces());
            type.getSuperclass().ifPresent(header::add);
            header.addAll(type.getTypeParameters());
            header.stream()
                    .flatMap(each -> each.getAllInvolvedRawTypes().stream())
                    .filter(ApiRulesTest::isInternal)
                    .forEach(internal -> leaks.add(type.getName() + " exposes " + internal.getName()));
            for (JavaMember member : type.getMembers()) {
                if (isVisible(member)) {
                    typesOf(member).stream()
                            .filter(ApiRulesTest::isInternal)
                            .forEach(internal -> leaks.add(member.getFullName() + " exposes " + internal.getName()));
                }
            }
        }

        assertThat(leaks).isEmpty();
    }

    private static List<JavaClass> typesOf(JavaMember member) {
        List<JavaClass> types = new ArrayList<>(member.getAllInvolvedRawTypes());
        if (member instanceof JavaCodeUnit method) {
            types.addAll(method.getExceptionTypes());
        }
        return types;
    }

    private static boolean isInternal(JavaClass type) {
        JavaClass element = type.getBaseComponentType();
        return element.getName().startsWith("io.lockonce.") && !isApi(element);
    }

    private static boolean isApi(JavaClass type) {
        return isVisible(type)
                && type.getEnclosingClass()
                        .map(ApiRulesTest::isApi)
                        .orElseGet(() -> API.stream().anyMatch(entry -> matches(entry, type)));
    }

    private static boolean matches(String entry, JavaClass type) {
        return List.of(type.getName(), type.getPackageName() + ".*").contains("io.lockonce." + entry);
    }

    private static boolean isVisible(HasModifiers element) {
        return element.getModifiers().contains(JavaModifier.PUBLIC)
                || element.getModifiers().contains(JavaModifier.PROTECTED);
    }
}
