package io.lockonce.support.selfcall;

import java.util.Arrays;
import java.util.List;
import org.springframework.asm.Type;

/** A method's locals, followed by its operand stack. As in the JVM, a long or double takes two slots. */
final class Frame {

    private final Value[] slots;
    private final int locals;
    private int top;

    Frame(int locals, int stack) {
        this(new Value[locals + stack], locals, locals);
        Arrays.fill(slots, Value.NOTHING);
    }

    private Frame(Value[] slots, int locals, int top) {
        this.slots = slots;
        this.locals = locals;
        this.top = top;
    }

    Frame copy() {
        return new Frame(slots.clone(), locals, top);
    }

    /** Returns the frame with which a catch block begins. */
    Frame throwing() {
        Frame caught = new Frame(slots.clone(), locals, locals);
        caught.push(Value.UNKNOWN, 1);
        return caught;
    }

    /** Adds the values from another branch to the same instruction, and tells whether any was new. */
    boolean merge(Frame other) {
        boolean changed = false;
        for (int i = 0; i < top; i++) {
            if (!slots[i].origins().containsAll(other.slots[i].origins())) {
                slots[i] = slots[i].or(other.slots[i]);
                changed = true;
            }
        }
        return changed;
    }

    Value local(int index) {
        return slots[index];
    }

    void setLocal(int index, Value value) {
        slots[index] = value;
    }

    void push(Value value, int size) {
        for (int i = 0; i < size; i++) {
            slots[top++] = value;
        }
    }

    Value pop(int size) {
        top -= size;
        return size == 0 ? Value.NOTHING : slots[top];
    }

    List<Value> popArguments(Member method, boolean withReceiver) {
        Type[] types = method.parameters();
        int first = withReceiver ? 1 : 0;
        Value[] arguments = new Value[first + types.length];
        for (int i = arguments.length - 1; i >= 0; i--) {
            arguments[i] = pop(i < first ? 1 : types[i - first].getSize());
        }
        return List.of(arguments);
    }

    /** Copies the top {@code count} slots to below the next {@code skipped}. */
    void duplicate(int count, int skipped) {
        int start = top - count - skipped;
        System.arraycopy(slots, start, slots, start + count, count + skipped);
        System.arraycopy(slots, top, slots, start, count);
        top += count;
    }

    void replace(Value old, Value replacement) {
        for (int i = 0; i < top; i++) {
            if (slots[i].equals(old)) {
                slots[i] = replacement;
            }
        }
    }
}
