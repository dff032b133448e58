package io.lockonce.support.selfcall;

import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.Label;
import org.springframework.asm.Opcodes;
import org.springframework.asm.Type;

/** Moves values through one method's locals and stack, along every branch, until no frame changes any more. */
final class Interpreter {

    /** How many stack slots each simple instruction pops and pushes: one digit for each opcode, in groups of ten. */
    static final String POPS = """
            0000000000 0000000000 0000000000 0000000000 0000002222 2222000000 0000000000 0000000003 4343333120
            0000002424 2424242424 2424241212 2323232424 2401112221 1122211142 2441111112 2222222000 1112121000
            0000000011 1101110011""".replaceAll("\\s", "");

    static final String PUSHES = """
            0111111112 2111221111 0000000000 0000000000 0000001212 1111000000 0000000000 0000000000 0000000000
            0000001212 1212121212 1212121212 1212121212 1202121121 2212111111 1110000000 0000000010 0000000000
            0000000111 1001000000""".replaceAll("\\s", "");

    private final MethodCode code;
    private final MethodFlow flow;
    private final @Nullable Frame[] frames;
    private final BitSet joins = new BitSet();
    private final BitSet pending = new BitSet();

    Interpreter(MethodCode code, MethodFlow flow) {
        this.code = code;
        this.flow = flow;
        frames = new Frame[code.instructions.size()];
        for (Instruction instruction : code.instructions) {
            for (Label target : instruction.targets()) {
                joins.set(code.positionOf(target));
            }
        }
    }

    void run(List<Value> arguments) {
        Frame first = new Frame(code.maxLocals, code.maxStack + 1);
        Type[] types = code.member.parameters();
        int receivers = arguments.size() - types.length;
        for (int i = 0, slot = 0; i < arguments.size(); i++) {
            first.setLocal(slot, arguments.get(i));
            slot += i < receivers ? 1 : types[i - receivers].getSize();
        }
        reach(0, first);
        for (int start = 0; start >= 0; start = pending.nextSetBit(0)) {
            pending.clear(start);
            runFrom(start, Objects.requireNonNull(frames[start]).copy());
        }
    }

    private void runFrom(int start, Frame frame) {
        for (int position = start; ; position++) {
            for (MethodCode.CatchBlock block : code.catchBlocks) {
                if (code.positionOf(block.start()) <= position && position < code.positionOf(block.end())) {
                    reach(code.positionOf(block.handler()), frame.throwing());
                }
            }
            Instruction instruction = code.instructions.get(position);
            flow.moveTo(position);
            execute(instruction, position, frame);
            for (Label target : instruction.targets()) {
                reach(code.positionOf(target), frame);
            }
            int opcode = instruction.opcode();
            if ((opcode >= Opcodes.GOTO && opcode <= Opcodes.RETURN) || opcode == Opcodes.ATHROW) {
                return;
            } else if (joins.get(position + 1)) {
                reach(position + 1, frame);
                return;
            }
        }
    }

    private void reach(int position, Frame frame) {
        Frame known = frames[position];
        if (known == null) {
            frames[position] = frame.copy();
        }
        if (known == null || known.merge(frame)) {
            pending.set(position);
        }
    }

    private void execute(Instruction instruction, int position, Frame frame) {
        int opcode = instruction.opcode();
        int operand = instruction.operand();
        switch (opcode) {
            case Opcodes.ACONST_NULL -> frame.push(Value.NOTHING, 1);
            case Opcodes.LDC -> frame.push(Value.UNKNOWN, operand);
            case Opcodes.ILOAD, Opcodes.FLOAD, Opcodes.ALOAD -> frame.push(frame.local(operand), 1);
            case Opcodes.LLOAD, Opcodes.DLOAD -> frame.push(frame.local(operand), 2);
            case Opcodes.ISTORE, Opcodes.FSTORE, Opcodes.ASTORE -> frame.setLocal(operand, frame.pop(1));
            case Opcodes.LSTORE, Opcodes.DSTORE -> frame.setLocal(operand, frame.pop(2));
            case Opcodes.IINC -> frame.setLocal(operand, Value.UNKNOWN);
            case Opcodes.I2L -> frame.push(frame.pop(1), 2);
            case Opcodes.IALOAD, Opcodes.AALOAD -> frame.push(frame.pop(2).along(SelfCall.ELEMENT), 1);
            case Opcodes.LALOAD -> frame.push(frame.pop(2).along(SelfCall.ELEMENT), 2);
            case Opcodes.AASTORE -> {
                flow.storeInArray(frame.pop(1));
                frame.pop(2);
            }
            case Opcodes.DUP, Opcodes.DUP_X1, Opcodes.DUP_X2 -> frame.duplicate(1, opcode - Opcodes.DUP);
            case Opcodes.DUP2, Opcodes.DUP2_X1, Opcodes.DUP2_X2 -> frame.duplicate(2, opcode - Opcodes.DUP2);
            case Opcodes.SWAP -> {
                frame.duplicate(1, 1);
                frame.pop(1);
            }
            case Opcodes.IRETURN, Opcodes.ARETURN -> flow.addResult(frame.pop(1));
            case Opcodes.LRETURN -> flow.addResult(frame.pop(2));
            case Opcodes.FRETURN, Opcodes.DRETURN -> flow.addResult(Value.UNKNOWN);
            case Opcodes.GETSTATIC, Opcodes.PUTSTATIC, Opcodes.GETFIELD, Opcodes.PUTFIELD ->
                accessField(opcode, instruction.member(), frame);
            case Opcodes.INVOKEVIRTUAL,
                    Opcodes.INVOKESPECIAL,
                    Opcodes.INVOKESTATIC,
                    Opcodes.INVOKEINTERFACE,
                    Opcodes.INVOKEDYNAMIC -> invoke(instruction, frame);
            case Opcodes.NEW ->
                frame.push(Value.of(new Value.Allocation(instruction.member().owner(), position)), 1);
            case Opcodes.MULTIANEWARRAY -> {
                frame.pop(operand);
                frame.push(Value.UNKNOWN, 1);
            }
            default -> {
                frame.pop(POPS.charAt(opcode) - '0');
                frame.push(Value.UNKNOWN, PUSHES.charAt(opcode) - '0');
            }
        }
    }

    private void accessField(int opcode, Member field, Frame frame) {
        int size = Type.getType(field.descriptor()).getSize();
        switch (opcode) {
            case Opcodes.GETSTATIC -> frame.push(flow.readStatic(field), size);
            case Opcodes.PUTSTATIC -> flow.writeStatic(field, frame.pop(size));
            case Opcodes.GETFIELD -> frame.push(flow.read(frame.pop(1), field), size);
            default -> {
                Value value = frame.pop(size);
                flow.write(frame.pop(1), field, value);
            }
        }
    }

    private void invoke(Instruction instruction, Frame frame) {
        Member method = instruction.member();
        int opcode = instruction.opcode();
        List<Value> arguments =
                frame.popArguments(method, opcode != Opcodes.INVOKESTATIC && opcode != Opcodes.INVOKEDYNAMIC);
        Value result = flow.invoke(instruction, arguments);
        if (method.isConstructor()) {
            frame.replace(arguments.get(0), result);
        }
        frame.push(result, Type.getReturnType(method.descriptor()).getSize());
    }
}
