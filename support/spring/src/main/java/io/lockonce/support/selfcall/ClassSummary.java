package io.lockonce.support.selfcall;

import java.lang.reflect.Method;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import org.springframework.asm.Handle;
import org.springframework.asm.Label;
import org.springframework.asm.Opcodes;
import org.springframework.asm.Type;

/**
 * The quick filter before the full analysis, which is much slower. Most beans use {@code this} only for their own
 * fields, methods and lambdas, and never call an advised method on it. One pass over the instructions shows that.
 *
 * <p>It follows which slots of the operand stack hold {@code this}. Whatever it cannot follow counts as passing it on.
 */
final class ClassSummary {

    private final Set<String> called = new HashSet<>();
    private boolean passesThisOn;

    /** A bit for each slot, with the top in the lowest. */
    private long stack;

    ClassSummary(ClassFile file) {
        passesThisOn = !file.hasCode();
        try {
            file.methods.values().forEach(this::follow);
        } catch (RuntimeException malformed) {
            passesThisOn = true;
        }
    }

    /** Tells whether the class could be part of a chain of calls from the bean to one of these methods. */
    boolean mayLeadTo(Collection<Method> advised) {
        return passesThisOn || advised.stream().map(Method::getName).anyMatch(called::contains);
    }

    private void follow(MethodCode code) {
        long[] atJumps = new long[code.instructions.size()];
        stack = 0;
        for (int position = 0; position < atJumps.length; position++) {
            Instruction instruction = code.instructions.get(position);
            stack |= atJumps[position];
            execute(instruction, code);
            for (Label target : instruction.targets()) {
                atJumps[code.positionOf(target)] |= stack;
            }
            stack = instruction.opcode() == Opcodes.GOTO ? 0 : stack;
        }
    }

    private void execute(Instruction instruction, MethodCode code) {
        int opcode = instruction.opcode();
        switch (opcode) {
            case Opcodes.ALOAD -> {
                move(0, 1);
                stack |= instruction.operand() == 0 && !code.is(Opcodes.ACC_STATIC) ? 1 : 0;
            }
            case Opcodes.DUP -> {
                long top = stack & 1;
                move(0, 1);
                stack |= top;
            }
            case Opcodes.IRETURN, Opcodes.LRETURN, Opcodes.FRETURN, Opcodes.DRETURN, Opcodes.RETURN -> stack = 0;
            case Opcodes.GETSTATIC, Opcodes.PUTSTATIC, Opcodes.GETFIELD, Opcodes.PUTFIELD ->
                accessField(
                        opcode, Type.getType(instruction.member().descriptor()).getSize());
            case Opcodes.INVOKEVIRTUAL,
                    Opcodes.INVOKESPECIAL,
                    Opcodes.INVOKESTATIC,
                    Opcodes.INVOKEINTERFACE,
                    Opcodes.INVOKEDYNAMIC -> invoke(instruction, code);
            case Opcodes.LDC -> move(0, instruction.operand());
            case Opcodes.MULTIANEWARRAY -> move(instruction.operand(), 1);
            case Opcodes.DUP_X1,
                    Opcodes.DUP_X2,
                    Opcodes.DUP2,
                    Opcodes.DUP2_X1,
                    Opcodes.DUP2_X2,
                    Opcodes.SWAP,
                    Opcodes.ARETURN,
                    Opcodes.ATHROW,
                    Opcodes.TABLESWITCH -> passesThisOn |= stack != 0;
            default -> move(Interpreter.POPS.charAt(opcode) - '0', Interpreter.PUSHES.charAt(opcode) - '0');
        }
    }

    private void accessField(int opcode, int size) {
        boolean read = opcode == Opcodes.GETFIELD || opcode == Opcodes.GETSTATIC;
        move(read ? 0 : size, opcode == Opcodes.GETSTATIC ? size : 0);
        if (opcode == Opcodes.GETFIELD || opcode == Opcodes.PUTFIELD) {
            receiver(read ? size : 0);
        }
    }

    private void invoke(Instruction instruction, MethodCode code) {
        int opcode = instruction.opcode();
        String method = instruction.member().name();
        int sizes = Type.getArgumentsAndReturnSizes(instruction.member().descriptor());
        int arguments = (sizes >> 2) - 1;
        Handle body = instruction.lambda();
        if (arguments > 0
                && body != null
                && body.getOwner().equals(code.member.owner())
                && body.getTag() != Opcodes.H_INVOKESTATIC
                && body.getTag() != Opcodes.H_NEWINVOKESPECIAL) {
            called.add(body.getName());
            move(arguments - 1, 0);
            receiver(1);
        } else if (opcode == Opcodes.INVOKESTATIC || opcode == Opcodes.INVOKEDYNAMIC) {
            move(arguments, sizes & 3);
        } else {
            move(arguments, 0);
            // Only calls on this matter. A bridge's call of its own target is not a self-call.
            boolean bridging =
                    code.is(Opcodes.ACC_BRIDGE) && method.equals(code.member.name()) && opcode != Opcodes.INVOKESPECIAL;
            if ((stack & 1) != 0 && !bridging) {
                called.add(method);
            }
            receiver(sizes & 3);
        }
    }

    private void move(int pops, int pushes) {
        passesThisOn |= Long.numberOfTrailingZeros(stack) < Math.min(pops, Long.SIZE);
        stack >>>= pops;
        passesThisOn |= Long.numberOfLeadingZeros(stack) < pushes;
        stack <<= pushes;
    }

    /** Pops the receiver of a field access or a call. Using {@code this} as a receiver does not pass it on. */
    private void receiver(int pushes) {
        stack &= ~1L;
        move(1, pushes);
    }
}
