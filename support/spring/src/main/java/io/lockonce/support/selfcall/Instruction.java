package io.lockonce.support.selfcall;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.Handle;
import org.springframework.asm.Label;

/**
 * One instruction of a method.
 *
 * @param operand a local's index, a constant's size in slots, or an array's dimensions
 * @param lambda the method behind the lambda that the instruction makes
 */
record Instruction(
        int opcode,
        int operand,
        Member member,
        List<Label> targets,
        @Nullable Handle lambda,
        int line) {}
