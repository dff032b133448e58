package io.lockonce.idempotent.internal.row;

import io.lockonce.idempotent.IdempotencyKeyException;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentToken;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.idempotent.IdempotentVersion;
import io.lockonce.idempotent.StateMachine;
import io.lockonce.idempotent.TransitionRequest;
import io.lockonce.idempotent.Verdict;
import io.lockonce.idempotent.internal.engine.Work;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.expression.MethodExpression;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Carries out {@link IdempotentTransition}. */
final class TransitionStep extends RowStep {
    private final StateMachine<?> machine;
    private final Function<Context, @Nullable Object> target;
    private final boolean deduplicated;

    TransitionStep(AdvisedMethod method, IdempotentTransition declared) {
        super(method, declared, true);
        deduplicated = Stream.of(Idempotent.class, IdempotentToken.class, IdempotentVersion.class)
                .anyMatch(type -> method.annotation(type).isPresent());
        machine = method.beans().getBean(StateMachineRegistry.class).named(method.resolve(declared.machine()));
        executor.check(machine, plan, conditions.keySet());
        String to = method.resolve(declared.to()).strip();
        if (to.contains("#")) {
            MethodExpression expression = MethodExpression.forValue(method, IdempotentTransition.class, "to", to);
            target = call -> input(expression, call);
            check(machine, null);
        } else {
            target = call -> to;
            check(machine, to);
        }
    }

    /** Checks the target, or if that is not known yet, every state. */
    private <S> void check(StateMachine<S> of, @Nullable String to) {
        Set<S> states = of.storage().values().keySet();
        for (S state : to == null ? states : Set.of(of.state(to))) {
            if (!deduplicated && of.leadsTo(state, state)) {
                throw new IllegalArgumentException(of + " can return to " + state + ", so the state alone cannot tell a"
                        + " repeat from the next round. Add @Idempotent with the event's id, or @IdempotentVersion.");
            }
            if (to != null
                    && of.judgeNoRow(state).orElse(null) != Verdict.APPLY
                    && states.stream().noneMatch(from -> of.leadsTo(from, state))) {
                throw new IllegalArgumentException(
                        of + " has no transition to " + state + ", so the method would never run.");
            }
        }
    }

    @Override
    public @Nullable Object run(Context call, boolean outermost, Work next) throws Throwable {
        TransitionRequest<?> request = request(machine, call).failureWhen(call.isFailure());
        for (Map.Entry<String, MethodExpression> condition : conditions.entrySet()) {
            request = request.where(condition.getKey(), input(condition.getValue(), call));
        }
        return resultOf(executor.run(deduplicated ? request.deduplicated() : request, plan, next), call);
    }

    private <S> TransitionRequest<S> request(StateMachine<S> of, Context call) {
        S to;
        try {
            to = of.state(target.apply(call));
        } catch (IllegalArgumentException e) {
            throw new IdempotencyKeyException(String.valueOf(e.getMessage()), e);
        }
        return TransitionRequest.of(of, input(id, call), to);
    }
}
