package io.lockonce.idempotent.internal.row;

import io.lockonce.idempotent.IdempotencyKeyException;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.idempotent.IdempotentVersion;
import io.lockonce.idempotent.Outcome;
import io.lockonce.idempotent.internal.advice.Step;
import io.lockonce.idempotent.internal.transaction.TransactionPlan;
import io.lockonce.idempotent.internal.transaction.TransactionPlans;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.expression.MethodExpression;
import java.lang.annotation.Annotation;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotationAttributes;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.util.ClassUtils;
import reactor.util.context.Context;

/** What the annotations on a row of the application's own table have in common. */
abstract class RowStep implements Step {
    final RowChangeExecutor executor;
    final TransactionPlan plan;
    final MethodExpression id;
    final Map<String, MethodExpression> conditions = new LinkedHashMap<>();
    private final AdvisedMethod method;
    private final Class<? extends Annotation> type;
    private final String onSkipSource;
    private final @Nullable MethodExpression onSkip;

    RowStep(AdvisedMethod method, Annotation annotation, boolean skips) {
        this.method = method;
        type = annotation.annotationType();
        AnnotationAttributes attributes = AnnotationUtils.getAnnotationAttributes(null, annotation);
        id = MethodExpression.forKey(method, type, "id", attributes.getString("id"));
        for (String condition : attributes.getStringArray("where")) {
            String[] sides = condition.split("=", 2);
            if (sides.length < 2 || conditions.containsKey(sides[0].strip())) {
                throw method.refuse(
                        type,
                        "has where = \"" + condition + "\", which is not a column of its own and a value.",
                        "Write it like \"tenant_id = #event.tenant\" or \"deleted_at = null\".");
            }
            conditions.put(sides[0].strip(), MethodExpression.forKey(method, type, "where", sides[1].strip()));
        }
        onSkipSource = attributes.getString("onSkip").strip();
        onSkip = onSkipSource.isEmpty() ? null : MethodExpression.forValue(method, type, "onSkip", onSkipSource);
        if (onSkip == null
                && skips
                && !ClassUtils.isVoidType(method.returnType().toClass())) {
            throw method.refuse(
                    type,
                    "does not say what a skipped call returns.",
                    "Set onSkip to an expression, such as \"'success'\", \"@orders.find(#id)\" or \"null\".");
        }
        executor = method.beans().getBean(RowChangeExecutor.class);
        plan = executor.plan(
                method.beans().getBean(TransactionPlans.class).declared(method, type, true),
                TransactionPlans.name(method));
    }

    static Optional<Step> of(AdvisedMethod method, Annotation declared) {
        if (declared instanceof IdempotentTransition transition) {
            return Optional.of(new TransitionStep(method, transition));
        }
        return declared instanceof IdempotentVersion version
                ? Optional.of(new VersionStep(method, version))
                : Optional.empty();
    }

    /** Returns the work's result, or the value for a skipped call. */
    final @Nullable Object resultOf(Outcome<Object> outcome, Context call) {
        if (outcome.skipped()) {
            call.replayed().set(true);
        }
        if (!outcome.skipped() || onSkip == null) {
            return outcome.result();
        }
        Class<?> wanted = method.returnType().toClass();
        Object value = onSkip.value(call.arguments());
        if (ClassUtils.isVoidType(wanted) || (onSkipSource.equalsIgnoreCase("null") && !wanted.isPrimitive())) {
            return null;
        }
        if (value instanceof Number number
                && Number.class.isAssignableFrom(ClassUtils.resolvePrimitiveIfNecessary(wanted))) {
            return DefaultConversionService.getSharedInstance().convert(number, wanted);
        }
        if (value == null || !ClassUtils.isAssignableValue(wanted, value)) {
            throw new IllegalStateException(method.describe(type) + " was skipped, but onSkip gave "
                    + (value == null ? null : "a " + value.getClass().getName()) + " instead of a " + wanted.getName()
                    + ".");
        }
        return value;
    }

    /** Evaluates an expression on the arguments. If that fails, the caller has sent bad input. */
    static @Nullable Object input(MethodExpression expression, Context call) {
        try {
            return expression.value(call.arguments());
        } catch (IllegalArgumentException e) {
            throw new IdempotencyKeyException("The call lacks a value that identifies its change.", e);
        }
    }
}
