package io.lockonce.consumers.linkage;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.FieldVisitor;
import org.springframework.asm.Handle;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;

/** What a class declares and uses. A member is its name and descriptor, since the JVM links by both. */
final class ClassFile extends ClassVisitor {

    record Use(String owner, String member) {}

    final String name;
    final boolean concrete;
    final List<String> parents = new ArrayList<>();
    final Set<String> declared = new HashSet<>();
    final Set<String> withoutBody = new HashSet<>();
    final Set<Use> uses = new HashSet<>();

    ClassFile(byte[] bytes) {
        super(SpringAsmInfo.ASM_VERSION);
        ClassReader reader = new ClassReader(bytes);
        name = reader.getClassName();
        concrete = (reader.getAccess() & Opcodes.ACC_ABSTRACT) == 0;
        parents.addAll(List.of(reader.getInterfaces()));
        if (reader.getSuperName() != null) {
            parents.add(reader.getSuperName());
        }
        reader.accept(this, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
    }

    boolean implementsMethod(String method) {
        return declared.contains(method) && !withoutBody.contains(method);
    }

    @Override
    public FieldVisitor visitField(int access, String field, String type, String signature, Object value) {
        declared.add(field + type);
        return null;
    }

    @Override
    public MethodVisitor visitMethod(int access, String method, String type, String signature, String[] thrown) {
        declared.add(method + type);
        if ((access & Opcodes.ACC_ABSTRACT) != 0) {
            withoutBody.add(method + type);
        }
        return new Code();
    }

    private final class Code extends MethodVisitor {

        Code() {
            super(SpringAsmInfo.ASM_VERSION);
        }

        @Override
        public void visitFieldInsn(int opcode, String owner, String field, String type) {
            uses.add(new Use(owner, field + type));
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String method, String type, boolean onInterface) {
            uses.add(new Use(owner, method + type));
        }

        @Override
        public void visitInvokeDynamicInsn(String method, String type, Handle bootstrap, Object... arguments) {
            for (Object argument : arguments) {
                if (argument instanceof Handle reference) {
                    uses.add(new Use(reference.getOwner(), reference.getName() + reference.getDesc()));
                }
            }
        }
    }
}
