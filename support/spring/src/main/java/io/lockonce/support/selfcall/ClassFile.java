package io.lockonce.support.selfcall;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.AnnotationVisitor;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.FieldVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;

/** What the scan needs of one class file. */
final class ClassFile extends ClassVisitor {

    static final Set<String> CONTAINER_ANNOTATIONS = Set.of(
            "Ljakarta/annotation/PostConstruct;",
            "Ljakarta/annotation/PreDestroy;",
            "Ljakarta/annotation/Resource;",
            "Ljakarta/inject/Inject;",
            "Lorg/springframework/beans/factory/annotation/Autowired;");

    final String name;
    final boolean isInterface;
    final boolean isAbstract;
    final @Nullable String superName;
    final List<String> interfaces;
    final Map<String, MethodCode> methods = new LinkedHashMap<>();
    final Set<String> privateFields = new HashSet<>();
    final Set<String> injectedFields = new HashSet<>();

    private String sourceFile;

    private ClassFile(ClassReader reader) {
        super(SpringAsmInfo.ASM_VERSION);
        name = reader.getClassName();
        isInterface = (reader.getAccess() & Opcodes.ACC_INTERFACE) != 0;
        isAbstract = (reader.getAccess() & Opcodes.ACC_ABSTRACT) != 0;
        superName = reader.getSuperName();
        interfaces = List.of(reader.getInterfaces());
        sourceFile = name.substring(name.lastIndexOf('/') + 1);
    }

    static ClassFile parse(ClassReader reader) {
        ClassFile file = new ClassFile(reader);
        boolean jdkClass = file.name.startsWith("java/") && !file.isInterface;
        reader.accept(file, jdkClass ? ClassReader.SKIP_CODE : ClassReader.SKIP_FRAMES);
        return file;
    }

    @Override
    public void visitSource(@Nullable String source, @Nullable String debug) {
        if (source != null) {
            sourceFile = source;
        }
    }

    @Override
    public FieldVisitor visitField(
            int access, String field, String descriptor, @Nullable String signature, @Nullable Object value) {
        if ((access & Opcodes.ACC_PRIVATE) != 0) {
            privateFields.add(field);
        }
        return new FieldVisitor(api) {
            @Override
            public @Nullable AnnotationVisitor visitAnnotation(String annotation, boolean visible) {
                if (CONTAINER_ANNOTATIONS.contains(annotation)) {
                    injectedFields.add(field);
                }
                return null;
            }
        };
    }

    @Override
    public MethodVisitor visitMethod(
            int access, String method, String descriptor, @Nullable String signature, String @Nullable [] exceptions) {
        MethodCode code = new MethodCode(new Member(name, method, descriptor), access, sourceFile);
        methods.put(code.member.signature(), code);
        return code;
    }
}
