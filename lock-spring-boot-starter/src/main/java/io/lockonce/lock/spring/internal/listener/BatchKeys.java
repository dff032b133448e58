package io.lockonce.lock.spring.internal.listener;

import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.support.advice.AdvisedMethod;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpressionParser;

/**
 * Tells whether a lock covers every message of a batch. That is certain for a key that does not read the batch, for the
 * batch itself ({@code #accounts}), and for a projection of it ({@code #events.![account]}). Any other key may pick a
 * part, as {@code #events[0].account} does, so it is worked out for each message alone.
 */
final class BatchKeys {

    /** The variables, with their {@code #}, of the parameters that can hold several messages. */
    private final Set<String> batches;

    private BatchKeys(AdvisedMethod method) {
        batches = method.variables(DistributedLock.class).entrySet().stream()
                .filter(variable -> mayHoldSeveral(
                        ResolvableType.forMethodParameter(method.method(), variable.getValue(), method.beanClass())))
                .map(variable -> "#" + variable.getKey())
                .collect(Collectors.toSet());
    }

    static boolean mayLockOnlyPart(AdvisedMethod method, DistributedLock lock) {
        BatchKeys keys = new BatchKeys(method);
        SpelNode key = parse(method.resolve(lock.key()));
        SpelNode segment = parse(method.resolve(lock.segmentBy()));
        return (key != null && keys.readsBatch(key) && !keys.coversBatch(key))
                || (segment != null && keys.readsBatch(segment));
    }

    private boolean readsBatch(SpelNode node) {
        return node instanceof VariableReference
                ? batches.contains(node.toStringAST())
                : childrenOf(node).stream().anyMatch(this::readsBatch);
    }

    private boolean coversBatch(SpelNode key) {
        List<SpelNode> steps = key instanceof CompoundExpression ? childrenOf(key) : List.of(key);
        return steps.get(0) instanceof VariableReference
                && readsBatch(steps.get(0))
                && steps.stream()
                        .skip(1)
                        .allMatch(step -> step instanceof Projection
                                ? !readsBatch(step)
                                : step.toStringAST().equals("payload"));
    }

    private static boolean mayHoldSeveral(ResolvableType type) {
        Class<?> raw = type.toClass();
        return raw == Object.class
                || Object[].class.isAssignableFrom(raw)
                || Iterable.class.isAssignableFrom(raw)
                || Map.class.isAssignableFrom(raw)
                // Only one level, since a type can have itself among its arguments.
                || Stream.of(type.getGenerics())
                        .anyMatch(part ->
                                part.toClass() == Object.class || Iterable.class.isAssignableFrom(part.toClass()));
    }

    private static List<SpelNode> childrenOf(SpelNode node) {
        return IntStream.range(0, node.getChildCount()).mapToObj(node::getChild).toList();
    }

    private static @Nullable SpelNode parse(String source) {
        try {
            return source.isBlank()
                    ? null
                    : new SpelExpressionParser().parseRaw(source).getAST();
        } catch (ParseException reportedByTheLocksOwnAdvice) {
            return null;
        }
    }
}
