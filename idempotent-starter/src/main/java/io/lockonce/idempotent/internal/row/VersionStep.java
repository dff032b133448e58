package io.lockonce.idempotent.internal.row;

import io.lockonce.idempotent.IdempotentVersion;
import io.lockonce.idempotent.VersionRequest;
import io.lockonce.idempotent.internal.engine.Work;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.expression.MethodExpression;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Carries out {@link IdempotentVersion}. */
final class VersionStep extends RowStep {
    private final boolean newer;
    private final MethodExpression version;
    private final String table;
    private final String idColumn;
    private final String versionColumn;

    VersionStep(AdvisedMethod method, IdempotentVersion declared) {
        super(method, declared, declared.expected().isEmpty());
        newer = declared.expected().isEmpty();
        if (newer == declared.newer().isEmpty()) {
            throw new IllegalArgumentException("Set either expected or newer.");
        }
        version = MethodExpression.forValue(
                method, IdempotentVersion.class, newer ? "newer" : "expected", declared.newer() + declared.expected());
        table = method.resolve(declared.table());
        idColumn = method.resolve(declared.idColumn());
        versionColumn = method.resolve(declared.versionColumn());
        executor.check(request(any -> 0), plan);
    }

    @Override
    public @Nullable Object run(Context call, boolean outermost, Work next) throws Throwable {
        VersionRequest request = request(expression -> input(expression, call)).failureWhen(call.isFailure());
        return resultOf(executor.run(request, plan, next), call);
    }

    private VersionRequest request(Function<MethodExpression, @Nullable Object> values) {
        VersionRequest request = newer
                ? VersionRequest.newer(table, values.apply(id), values.apply(version))
                : VersionRequest.expected(table, values.apply(id), values.apply(version));
        for (Map.Entry<String, MethodExpression> condition : conditions.entrySet()) {
            request = request.where(condition.getKey(), values.apply(condition.getValue()));
        }
        return request.idColumn(idColumn).versionColumn(versionColumn);
    }
}
