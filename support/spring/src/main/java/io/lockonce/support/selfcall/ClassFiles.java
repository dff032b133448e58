package io.lockonce.support.selfcall;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.Opcodes;

/** Reads each class file of one class loader once, and resolves methods as the JVM does. */
final class ClassFiles {

    private final ClassLoader loader;
    private final Map<String, Optional<ClassReader>> readers = new HashMap<>();
    private final Map<String, Optional<ClassFile>> files = new HashMap<>();
    private final Map<String, Optional<ClassSummary>> summaries = new HashMap<>();
    private final Map<String, List<ClassFile>> hierarchies = new HashMap<>();

    ClassFiles(ClassLoader loader) {
        this.loader = loader;
    }

    /** Returns null if the file is absent or cannot be parsed. */
    @Nullable
    ClassFile get(String name) {
        return files.computeIfAbsent(name, first -> parse(name, ClassFile::parse))
                .orElse(null);
    }

    /** The quick filter: tells whether a bean of these types needs the full analysis. */
    boolean mayLeadTo(List<String> types, Collection<Method> advised) {
        return types.stream()
                .filter(name -> !name.equals("java/lang/Object"))
                .anyMatch(name -> summaries
                        .computeIfAbsent(name, first -> parse(name, ClassSummary::of))
                        .map(summary -> summary.mayLeadTo(advised))
                        .orElse(true));
    }

    List<ClassFile> hierarchyOf(String name) {
        return hierarchies.computeIfAbsent(name, type -> hierarchyOf(List.of(type)));
    }

    /** Returns the readable classes, then the interfaces, each before its own supertypes. */
    List<ClassFile> hierarchyOf(List<String> names) {
        Set<ClassFile> found = new LinkedHashSet<>();
        names.forEach(name -> collect(name, found));
        List<ClassFile> ordered = new ArrayList<>(found);
        ordered.sort(Comparator.comparing(file -> file.isInterface));
        return ordered;
    }

    @Nullable
    MethodCode resolve(Member method) {
        return resolve(hierarchyOf(method.owner()), method.signature(), false);
    }

    static @Nullable MethodCode resolve(List<ClassFile> hierarchy, String signature, boolean virtual) {
        for (ClassFile file : hierarchy) {
            MethodCode code = file.methods.get(signature);
            if (code != null && !(virtual && code.is(Opcodes.ACC_PRIVATE | Opcodes.ACC_STATIC))) {
                return code;
            }
        }
        return null;
    }

    private void collect(String name, Set<ClassFile> found) {
        ClassFile file = get(name);
        if (file != null) {
            found.remove(file);
            found.add(file);
            if (file.superName != null) {
                collect(file.superName, found);
            }
            file.interfaces.forEach(each -> collect(each, found));
        }
    }

    private <T> Optional<T> parse(String name, Function<ClassReader, T> parser) {
        try {
            return readers.computeIfAbsent(name, this::read).map(parser);
        } catch (RuntimeException malformed) {
            return Optional.empty();
        }
    }

    private Optional<ClassReader> read(String name) {
        try (InputStream in = loader.getResourceAsStream(name + ".class")) {
            if (in == null) {
                return Optional.empty();
            }
            byte[] bytes = in.readAllBytes();
            // ASM refuses a version that it does not know, though new versions hardly ever bring new instructions.
            ByteBuffer.wrap(bytes).putInt(4, Opcodes.V17);
            return Optional.of(new ClassReader(bytes));
        } catch (IOException unreadable) {
            return Optional.empty();
        }
    }
}
