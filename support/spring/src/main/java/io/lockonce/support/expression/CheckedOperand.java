package io.lockonce.support.expression;

import java.lang.reflect.Field;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.springframework.expression.TypedValue;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.Literal;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.SpelNodeImpl;
import org.springframework.expression.spel.ast.ValueRef;
import org.springframework.util.ReflectionUtils;

/**
 * Wraps a part of a key expression that is about to become text, and checks its value. SpEL itself would turn a null
 * into "null" and any object into its identity hash, and the finished key would look valid.
 */
final class CheckedOperand extends SpelNodeImpl {

    private static final Set<String> JOINING_METHODS =
            Set.of("concat", "format", "formatted", "join", "toString", "valueOf");

    /** SpEL has no hook on concatenation, and no public way to change a parsed tree. */
    private static final Field CHILDREN =
            Objects.requireNonNull(ReflectionUtils.findField(SpelNodeImpl.class, "children"));

    static {
        ReflectionUtils.makeAccessible(CHILDREN);
    }

    private final SpelNodeImpl operand;
    private final String source;
    private final boolean concatenated;

    private CheckedOperand(SpelNodeImpl operand, boolean concatenated) {
        super(operand.getStartPosition(), operand.getEndPosition());
        this.operand = operand;
        this.concatenated = concatenated;
        source = operand.toStringAST();
    }

    /** Puts a check around every such part of the tree. */
    static void insertInto(SpelNode node) {
        SpelNodeImpl[] children = (SpelNodeImpl[]) Objects.requireNonNull(ReflectionUtils.getField(CHILDREN, node));
        boolean plus = node instanceof OpPlus;
        boolean joins = plus || (node instanceof MethodReference call && JOINING_METHODS.contains(call.getName()));
        for (int i = 0; i < children.length; i++) {
            SpelNodeImpl child = children[i];
            insertInto(child);
            if (joins && !(child instanceof Literal) && !(child instanceof OpPlus)) {
                children[i] = new CheckedOperand(child, plus);
            } else if (child instanceof MethodReference call
                    && call.getName().equals("toString")
                    && call.getChildCount() == 0) {
                children[i] = new CheckedOperand(child, false);
            }
        }
    }

    @Override
    public TypedValue getValueInternal(ExpressionState state) {
        TypedValue typed = operand.getValueInternal(state);
        Object value = typed.getValue();
        if (operand instanceof MethodReference) {
            Object receiver = state.getActiveContextObject().getValue();
            if (receiver != null) {
                KeyText.of(receiver, "The receiver of " + source);
            }
            return typed;
        }
        if (!concatenated && value instanceof List<?> parts) {
            parts.forEach(part -> KeyText.of(part, "An element of " + source));
            return typed;
        }
        String text = KeyText.of(value, source);
        return concatenated && !(value instanceof Number) ? new TypedValue(text) : typed;
    }

    @Override
    protected ValueRef getValueRef(ExpressionState state) {
        return new ValueRef.TypedValueHolderValueRef(getValueInternal(state), this);
    }

    @Override
    public String toStringAST() {
        return source;
    }
}
