package io.lockonce.idempotent.internal.advice;

import io.lockonce.idempotent.internal.http.HttpResults;
import io.lockonce.idempotent.internal.payload.DetailedPayload;
import io.lockonce.idempotent.internal.payload.MessagePayload;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.Supertypes;
import io.lockonce.support.expression.MethodExpression;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;

/** Picks the payload from a call's arguments: the values that a duplicate must repeat. */
final class PayloadSelector {

    private static final Set<String> INFRASTRUCTURE = Set.of(
            "jakarta.servlet.ServletRequest",
            "jakarta.servlet.ServletResponse",
            "jakarta.servlet.http.HttpSession",
            "java.security.Principal",
            "io.lockonce.lock.LockHandle",
            "kotlin.coroutines.Continuation",
            "org.springframework.ui.Model",
            "org.springframework.ui.ModelMap",
            "org.springframework.validation.Errors",
            "org.springframework.web.context.request.WebRequest",
            "org.springframework.web.server.WebSession");

    private final @Nullable MethodExpression expression;
    private final int[] positions;
    private final List<MethodParameter> data;
    private final Map<Integer, UnaryOperator<@Nullable Object>> details = new TreeMap<>();
    private final EntryPoint entry;

    /** Covered handlers of one HTTP method and path share an operation, and must not replay each other's response. */
    private final List<String> conditions;

    PayloadSelector(AdvisedMethod method, RecordAnnotation declared, EntryPoint entry) {
        this.entry = entry;
        conditions = method.isImplied() ? CoveredHandlers.conditionsOf(method) : List.of();
        String source = declared.common().getString("payload");
        expression = source.isEmpty() ? null : MethodExpression.forValue(method, declared.type(), "payload", source);
        data = method.parameters().stream()
                .filter(parameter -> !Supertypes.isAnyOf(parameter.getParameterType(), INFRASTRUCTURE))
                .toList();
        positions = data.stream()
                .filter(entry::isPayload)
                .mapToInt(MethodParameter::getParameterIndex)
                .toArray();
        for (MethodParameter parameter : method.parameters()) {
            UnaryOperator<@Nullable Object> detail = entry.detailOf(parameter);
            if (detail != null) {
                details.put(parameter.getParameterIndex(), detail);
            }
        }
    }

    @Nullable
    Object of(Step.Context call) {
        if (expression != null) {
            return call.exchange().payload(entry.payloadOf(expression.value(call.arguments())), true);
        }
        List<@Nullable Object> values = new ArrayList<>();
        for (int position : positions) {
            Object argument = call.arguments()[position];
            boolean callback = argument != null && argument.getClass().isSynthetic();
            values.add(callback ? null : HttpResults.unwrap(entry.payloadOf(argument)));
        }
        List<@Nullable Object> further = new ArrayList<>();
        details.forEach((position, detail) -> further.add(detail.apply(call.arguments()[position])));
        further.add(call.exchange().details());
        further.addAll(conditions);
        // A single argument is not wrapped in a list, so that it matches the same payload given to the template.
        Object arguments = values.size() > 1 ? values : values.isEmpty() ? null : values.get(0);
        if (entry.takesMessages() && positions.length < data.size()) {
            List<@Nullable Object> all = new ArrayList<>();
            data.forEach(parameter -> all.add(call.arguments()[parameter.getParameterIndex()]));
            return new MessagePayload(arguments, all.size() > 1 ? all : all.get(0));
        }
        return DetailedPayload.of(call.exchange().payload(arguments, false), further);
    }
}
