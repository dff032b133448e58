package io.lockonce.support.selfcall;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.AnnotationVisitor;
import org.springframework.asm.ConstantDynamic;
import org.springframework.asm.Handle;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.util.ObjectUtils;

/** A method's instructions, kept as ASM reads them. */
final class MethodCode extends MethodVisitor {

    record CatchBlock(Label start, Label end, Label handler) {}

    final Member member;
    final String sourceFile;
    final List<Instruction> instructions = new ArrayList<>();
    final List<CatchBlock> catchBlocks = new ArrayList<>();
    int maxLocals;
    int maxStack;

    private final int access;
    private final Map<Label, Integer> positions = new HashMap<>();
    private boolean annotated;
    private int line;

    MethodCode(Member member, int access, String sourceFile) {
        super(SpringAsmInfo.ASM_VERSION);
        this.member = member;
        this.access = access;
        this.sourceFile = sourceFile;
    }

    /** Tells whether the method was found, and is neither abstract nor native. */
    static boolean hasCode(@Nullable MethodCode method) {
        return method != null && !method.instructions.isEmpty();
    }

    /** Tells whether the method has any of these access flags. */
    boolean is(int flags) {
        return (access & flags) != 0;
    }

    /** Tells whether Spring calls the method on the bean itself, to inject something or to start or stop it. */
    boolean isContainerCallback() {
        return annotated;
    }

    int positionOf(Label label) {
        return Objects.requireNonNull(positions.get(label));
    }

    boolean calls(String name) {
        return instructions.stream().anyMatch(each -> each.member().name().equals(name));
    }

    /** Tells whether this is a compiler-generated bridge to a method with narrower types. */
    boolean isGenericBridge() {
        return is(Opcodes.ACC_BRIDGE)
                && instructions.stream()
                        .anyMatch(each -> each.opcode() != Opcodes.INVOKESTATIC
                                && each.member().name().equals(member.name())
                                && !each.member().descriptor().equals(member.descriptor()));
    }

    @Override
    public @Nullable AnnotationVisitor visitAnnotation(String descriptor, boolean visible) {
        annotated |= ClassFile.CONTAINER_ANNOTATIONS.contains(descriptor);
        return null;
    }

    @Override
    public void visitInsn(int opcode) {
        add(opcode, 0, Member.NONE, List.of());
    }

    @Override
    public void visitIntInsn(int opcode, int operand) {
        visitInsn(opcode);
    }

    @Override
    public void visitVarInsn(int opcode, int local) {
        add(opcode, local, Member.NONE, List.of());
    }

    @Override
    public void visitIincInsn(int local, int increment) {
        visitVarInsn(Opcodes.IINC, local);
    }

    @Override
    public void visitTypeInsn(int opcode, String type) {
        add(opcode, 0, new Member(type, "", ""), List.of());
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
        add(opcode, 0, new Member(owner, name, descriptor), List.of());
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean onInterface) {
        add(opcode, 0, new Member(owner, name, descriptor), List.of());
    }

    @Override
    public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
        Handle lambda =
                bootstrap.getOwner().equals("java/lang/invoke/LambdaMetafactory") ? (Handle) arguments[1] : null;
        instructions.add(
                new Instruction(Opcodes.INVOKEDYNAMIC, 0, new Member("", name, descriptor), List.of(), lambda, line));
    }

    @Override
    public void visitJumpInsn(int opcode, Label target) {
        add(opcode, 0, Member.NONE, List.of(target));
    }

    @Override
    public void visitTableSwitchInsn(int min, int max, Label otherwise, Label... targets) {
        add(Opcodes.TABLESWITCH, 0, Member.NONE, List.of(ObjectUtils.addObjectToArray(targets, otherwise)));
    }

    @Override
    public void visitLookupSwitchInsn(Label otherwise, int[] keys, Label[] targets) {
        visitTableSwitchInsn(0, 0, otherwise, targets);
    }

    @Override
    public void visitLdcInsn(Object value) {
        boolean wide = value instanceof Long
                || value instanceof Double
                || (value instanceof ConstantDynamic constant && constant.getSize() == 2);
        add(Opcodes.LDC, wide ? 2 : 1, Member.NONE, List.of());
    }

    @Override
    public void visitMultiANewArrayInsn(String descriptor, int dimensions) {
        add(Opcodes.MULTIANEWARRAY, dimensions, Member.NONE, List.of());
    }

    @Override
    public void visitLabel(Label label) {
        positions.put(label, instructions.size());
    }

    @Override
    public void visitTryCatchBlock(Label start, Label end, Label handler, @Nullable String type) {
        catchBlocks.add(new CatchBlock(start, end, handler));
    }

    @Override
    public void visitLineNumber(int number, Label start) {
        line = number;
    }

    @Override
    public void visitMaxs(int stack, int locals) {
        maxStack = stack;
        maxLocals = locals;
    }

    private void add(int opcode, int operand, Member named, List<Label> targets) {
        instructions.add(new Instruction(opcode, operand, named, targets, null, line));
    }
}
