package io.lockonce.support.selfcall;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.Opcodes;

/** Reads each class file of one class loader once, and resolves methods as the JVM does. */
final class ClassFiles {

    private final ClassLoader loader;
    private final Map<String, Optional<ClassFile>> files = new HashMap<>();
    private final Map<String, List<ClassFile>> hierarchies = new HashMap<>();

    ClassFiles(ClassLoader loader) {
        this.loader = loader;
    }

    /** Returns null if the file is absent or cannot be parsed. */
    @Nullable
    ClassFile get(String name) {
        return files.computeIfAbsent(name, this::read).orElse(null);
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

    private Optional<ClassFile> read(String name) {
        try (InputStream in = loader.getResourceAsStream(name + ".class")) {
            return in == null ? Optional.empty() : Optional.of(ClassFile.parse(in.readAllBytes()));
        } catch (IOException | RuntimeException unreadable) {
            return Optional.empty();
        }
    }
}
