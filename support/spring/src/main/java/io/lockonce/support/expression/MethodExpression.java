package io.lockonce.support.expression;

import io.lockonce.support.SetupException;
import io.lockonce.support.advice.AdvisedMethod;
import java.lang.annotation.Annotation;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.core.log.LogFormatUtils;
import org.springframework.expression.BeanResolver;
import org.springframework.expression.EvaluationException;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.FunctionReference;
import org.springframework.expression.spel.ast.Indexer;
import org.springframework.expression.spel.ast.InlineMap;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.util.ObjectUtils;

/**
 * A SpEL attribute of an annotation, over the method's arguments and the application's beans. Whatever it names is
 * checked when it is parsed, because SpEL reads an unknown variable as null.
 */
public final class MethodExpression {

    private static final int MAX_MESSAGE = 1_000;
    private static final SpelExpressionParser PARSER = new SpelExpressionParser();

    private final AdvisedMethod method;
    private final Class<? extends Annotation> annotation;
    private final String subject;
    private final Map<String, Integer> variables;
    private final StandardEvaluationContext shared = new StandardEvaluationContext();
    private final BeanResolver beans;
    private final SpelExpression expression;

    private MethodExpression(
            AdvisedMethod method, Class<? extends Annotation> annotation, String attribute, String source) {
        this.method = method;
        this.annotation = annotation;
        subject = "has " + attribute + " = \"" + source + "\"";
        variables = method.variables(annotation);
        beans = new BeanFactoryResolver(method.beans());
        try {
            expression = PARSER.parseRaw(method.resolve(source));
        } catch (ParseException | IllegalArgumentException | IllegalStateException e) {
            throw refuse(
                    "which is not valid SpEL: " + e.getMessage(),
                    "Write it like \"#order.id\" or \"'order:' + #id\", with no #{...} around it.");
        }
    }

    /**
     * Parses an attribute whose value becomes a key.
     *
     * @throws SetupException if it does not parse, or names something that does not exist
     */
    public static MethodExpression forKey(
            AdvisedMethod method, Class<? extends Annotation> annotation, String attribute, String source) {
        MethodExpression parsed = forValue(method, annotation, attribute, source);
        CheckedOperand.insertInto(parsed.expression.getAST());
        return parsed;
    }

    /**
     * Returns the value as the text of a key.
     *
     * @throws IllegalArgumentException if it, or a part of it, is null, blank, or has no value-based text
     */
    public String text(@Nullable Object[] arguments) {
        try {
            return KeyText.of(expression.getValue(new Arguments(arguments)), "its value");
        } catch (EvaluationException | IllegalArgumentException e) {
            throw failure(e);
        }
    }

    /** As {@link #text}, but a collection, or an array of objects or ids, gives a text for each of its elements. */
    public List<String> texts(@Nullable Object[] arguments) {
        try {
            Object value = expression.getValue(new Arguments(arguments));
            if (value instanceof Object[] || value instanceof long[] || value instanceof int[]) {
                value = Arrays.asList(ObjectUtils.toObjectArray(value));
            }
            if (!(value instanceof Collection<?> elements)) {
                return List.of(KeyText.of(value, "its value"));
            } else if (elements.isEmpty()) {
                throw new IllegalArgumentException("its value is empty.");
            }
            return elements.stream()
                    .map(element -> KeyText.of(element, "an element of its value"))
                    .toList();
        } catch (EvaluationException | IllegalArgumentException e) {
            throw failure(e);
        }
    }

    /** As {@link #forKey}, for an attribute whose value can be anything. */
    public static MethodExpression forValue(
            AdvisedMethod method, Class<? extends Annotation> annotation, String attribute, String source) {
        MethodExpression parsed = new MethodExpression(method, annotation, attribute, source);
        parsed.check(parsed.expression.getAST(), false);
        return parsed;
    }

    /** As {@link #forKey}, for a condition that can also use {@code #result}. */
    public static MethodExpression forResult(
            AdvisedMethod method, Class<? extends Annotation> annotation, String attribute, String source) {
        MethodExpression parsed = new MethodExpression(method, annotation, attribute, source);
        parsed.variables.put("result", method.method().getParameterCount());
        parsed.check(parsed.expression.getAST(), false);
        return parsed;
    }

    /** Returns the value, or throws an {@link IllegalArgumentException}. */
    public @Nullable Object value(@Nullable Object[] arguments) {
        try {
            return expression.getValue(new Arguments(arguments));
        } catch (EvaluationException e) {
            throw failure(e);
        }
    }

    /** Tells whether a condition holds, or throws an {@link IllegalArgumentException}. Null counts as false. */
    public boolean test(@Nullable Object[] arguments, @Nullable Object result) {
        @Nullable Object[] values = Arrays.copyOf(arguments, arguments.length + 1, Object[].class);
        values[arguments.length] = result;
        try {
            return Boolean.TRUE.equals(expression.getValue(new Arguments(values), Boolean.class));
        } catch (EvaluationException e) {
            throw failure(e);
        }
    }

    /** The cause can repeat an argument, which must neither forge nor flood a log line. */
    private IllegalArgumentException failure(RuntimeException cause) {
        return new IllegalArgumentException(
                method.describe(annotation) + " " + subject + ", but "
                        + LogFormatUtils.formatValue(cause.getMessage(), MAX_MESSAGE, true),
                cause);
    }

    /** {@code onElement} tells whether a bare name here reads from an element, as in a projection. */
    private void check(SpelNode node, boolean onElement) {
        String text = node.toStringAST();
        if (node instanceof VariableReference || node instanceof FunctionReference) {
            if (!variables.containsKey(text.substring(1)) && !(onElement && text.equals("#this"))) {
                throw unknownVariable(text);
            }
        } else if (node instanceof BeanReference bean && !method.beans().containsBean(bean.getName())) {
            throw refuse("but there is no bean " + text + ".", "Correct the bean's name.");
        } else if (!onElement && (node instanceof PropertyOrFieldReference || node instanceof MethodReference)) {
            throw refuse(
                    "in which " + text + " belongs to no object.",
                    "Write #" + text + " for a parameter, or '" + text + "' for fixed text.");
        }
        checkChildren(node, onElement);
    }

    private void checkChildren(SpelNode node, boolean onElement) {
        boolean inner = onElement || node instanceof Projection || node instanceof Selection;
        for (int i = 0; i < node.getChildCount(); i++) {
            SpelNode child = node.getChild(i);
            boolean afterDot = node instanceof CompoundExpression && i > 0;
            boolean mapKey = (node instanceof Indexer || (node instanceof InlineMap && i % 2 == 0))
                    && child instanceof PropertyOrFieldReference;
            if ((afterDot && !(child instanceof VariableReference)) || mapKey) {
                checkChildren(child, inner);
            } else {
                check(child, inner);
            }
        }
    }

    private SetupException unknownVariable(String variable) {
        return method.hasParameterNames(annotation)
                ? refuse(
                        "but the method has no parameter " + variable + ".",
                        variables.isEmpty()
                                ? "Give it one, or use fixed text."
                                : "Use one of #" + String.join(", #", variables.keySet()) + ".")
                : refuse(
                        "but the class was compiled without parameter names, so " + variable + " would be null.",
                        "Compile with -parameters, or write #p0 for the first parameter.");
    }

    private SetupException refuse(String problem, String action) {
        return method.refuse(annotation, subject + ", " + problem, action);
    }

    private final class Arguments extends StandardEvaluationContext {

        private final @Nullable Object[] values;

        Arguments(@Nullable Object[] values) {
            this.values = values;
            shared.applyDelegatesTo(this);
            setBeanResolver(beans);
        }

        @Override
        public @Nullable Object lookupVariable(String name) {
            return values[Objects.requireNonNull(variables.get(name))];
        }
    }
}
