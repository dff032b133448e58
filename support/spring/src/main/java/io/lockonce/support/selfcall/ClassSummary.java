package io.lockonce.support.selfcall;

import java.lang.reflect.Method;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.ConstantDynamic;
import org.springframework.asm.Handle;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;

/**
 * The quick filter before the full analysis, which is much slower. Most beans use {@code this} only for their own
 * fields, methods and lambdas, and never call an advised method on it. One pass over the class file shows that.
 */
final class ClassSummary extends ClassVisitor {

    private final Set<String> called = new HashSet<>();
    private final String name;
    private boolean passesThisOn;

    private ClassSummary(String name) {
        super(SpringAsmInfo.ASM_VERSION);
        this.name = name;
    }

    static ClassSummary of(ClassReader reader) {
        ClassSummary summary = new ClassSummary(reader.getClassName());
        reader.accept(summary, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
        return summary;
    }

    /** Tells whether the class could be part of a chain of calls from the bean to one of these methods. */
    boolean mayLeadTo(Collection<Method> advised) {
        return passesThisOn || advised.stream().map(Method::getName).anyMatch(called::contains);
    }

    @Override
    public MethodVisitor visitMethod(
            int access, String method, String descriptor, @Nullable String signature, String @Nullable [] thrown) {
        return new Code((access & Opcodes.ACC_STATIC) == 0, (access & Opcodes.ACC_BRIDGE) != 0 ? method : "");
    }

    /**
     * Follows which slots of the operand stack hold {@code this}. Whatever it cannot follow counts as passing it on.
     */
    private final class Code extends MethodVisitor {

        private final boolean hasThis;
        /** This method's name if it is a bridge. */
        private final String bridge;

        private final Map<Label, Long> atJumps = new HashMap<>();

        /** A bit for each slot, with the top in the lowest. */
        private long stack;

        Code(boolean hasThis, String bridge) {
            super(SpringAsmInfo.ASM_VERSION);
            this.hasThis = hasThis;
            this.bridge = bridge;
        }

        private void move(int pops, int pushes) {
            passesThisOn |= Long.numberOfTrailingZeros(stack) < Math.min(pops, Long.SIZE);
            stack >>>= pops;
            passesThisOn |= Long.numberOfLeadingZeros(stack) < pushes;
            stack <<= pushes;
        }

        private void move(int opcode) {
            move(Interpreter.POPS.charAt(opcode) - '0', Interpreter.PUSHES.charAt(opcode) - '0');
        }

        /** Pops the receiver of a field access or a call. Using {@code this} as a receiver does not pass it on. */
        private void receiver(int pushes) {
            stack &= ~1L;
            move(1, pushes);
        }

        @Override
        public void visitInsn(int opcode) {
            switch (opcode) {
                case Opcodes.DUP -> {
                    long top = stack & 1;
                    move(0, 1);
                    stack |= top;
                }

                case Opcodes.IRETURN, Opcodes.LRETURN, Opcodes.FRETURN, Opcodes.DRETURN, Opcodes.RETURN -> stack = 0;
                // The interpreter handles these itself, so its tables have no entries for them.
                case Opcodes.ACONST_NULL -> move(0, 1);
                case Opcodes.IALOAD, Opcodes.AALOAD -> move(2, 1);
                case Opcodes.LALOAD -> move(2, 2);
                case Opcodes.AASTORE -> move(3, 0);
                case Opcodes.I2L -> move(1, 2);
                case Opcodes.DUP_X1,
                        Opcodes.DUP_X2,
                        Opcodes.DUP2,
                        Opcodes.DUP2_X1,
                        Opcodes.DUP2_X2,
                        Opcodes.SWAP,
                        Opcodes.ARETURN,
                        Opcodes.ATHROW -> passesThisOn |= stack != 0;
                default -> move(opcode);
            }
        }

        @Override
        public void visitIntInsn(int opcode, int operand) {
            move(opcode);
        }

        @Override
        public void visitVarInsn(int opcode, int local) {
            int size = opcode == Opcodes.LLOAD
                            || opcode == Opcodes.DLOAD
                            || opcode == Opcodes.LSTORE
                            || opcode == Opcodes.DSTORE
                    ? 2
                    : 1;
            if (opcode <= Opcodes.ALOAD) {
                move(0, size);
                stack |= hasThis && local == 0 ? 1 : 0;
            } else {
                move(size, 0);
            }
        }

        @Override
        public void visitTypeInsn(int opcode, String type) {
            move(opcode == Opcodes.NEW ? 0 : 1, 1);
        }

        @Override
        public void visitLdcInsn(Object value) {
            passesThisOn |= value instanceof ConstantDynamic && stack != 0;
            move(0, value instanceof Long || value instanceof Double ? 2 : 1);
        }

        @Override
        public void visitFieldInsn(int opcode, String owner, String field, String descriptor) {
            int size = descriptor.equals("J") || descriptor.equals("D") ? 2 : 1;
            boolean read = opcode == Opcodes.GETFIELD || opcode == Opcodes.GETSTATIC;
            move(read ? 0 : size, opcode == Opcodes.GETSTATIC ? size : 0);
            if (opcode == Opcodes.GETFIELD || opcode == Opcodes.PUTFIELD) {
                receiver(read ? size : 0);
            }
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String method, String descriptor, boolean onInterface) {
            int sizes = Type.getArgumentsAndReturnSizes(descriptor);
            move((sizes >> 2) - 1, opcode == Opcodes.INVOKESTATIC ? sizes & 3 : 0);
            if (opcode != Opcodes.INVOKESTATIC) {
                // Only calls on this matter. A bridge's call of its own target is not a self-call.
                if ((stack & 1) != 0 && !(method.equals(bridge) && opcode != Opcodes.INVOKESPECIAL)) {
                    called.add(method);
                }
                receiver(sizes & 3);
            }
        }

        @Override
        public void visitInvokeDynamicInsn(String method, String descriptor, Handle bootstrap, Object... arguments) {
            int sizes = Type.getArgumentsAndReturnSizes(descriptor);
            int captured = (sizes >> 2) - 1;
            if (captured > 0
                    && bootstrap.getOwner().equals("java/lang/invoke/LambdaMetafactory")
                    && arguments[1] instanceof Handle body
                    && body.getOwner().equals(name)
                    && body.getTag() != Opcodes.H_INVOKESTATIC
                    && body.getTag() != Opcodes.H_NEWINVOKESPECIAL) {
                called.add(body.getName());
                move(captured - 1, 0);
                receiver(1);
            } else {
                move(captured, sizes & 3);
            }
        }

        @Override
        public void visitJumpInsn(int opcode, Label target) {
            move(opcode);
            atJumps.merge(target, stack, (one, other) -> one | other);
            stack = opcode == Opcodes.GOTO ? 0 : stack;
        }

        @Override
        public void visitLabel(Label label) {
            stack |= atJumps.getOrDefault(label, 0L);
        }

        @Override
        public void visitTableSwitchInsn(int min, int max, Label otherwise, Label... targets) {
            passesThisOn |= stack != 0;
        }

        @Override
        public void visitLookupSwitchInsn(Label otherwise, int[] keys, Label[] targets) {
            passesThisOn |= stack != 0;
        }

        @Override
        public void visitMultiANewArrayInsn(String descriptor, int dimensions) {
            move(dimensions, 1);
        }
    }
}
