package io.lockonce.idempotent.internal.boot;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.IdempotentWork;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.Outcome;
import io.lockonce.idempotent.TransitionRequest;
import io.lockonce.idempotent.UnfinishedCall;
import io.lockonce.idempotent.VersionRequest;
import io.lockonce.support.SetupException;
import io.lockonce.support.check.SetupCheck;
import io.lockonce.support.check.SetupProblems;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.ParameterizedTypeReference;

/**
 * Sets the real template up at its first call. So this bean can always be created, and a wrong setting is reported
 * with all other problems at start-up, or by that call.
 */
final class DeferredIdempotencyTemplate implements IdempotencyTemplate {

    private final BeanFactory beans;
    private final Supplier<IdempotencyTemplate> setUp;
    private volatile @Nullable IdempotencyTemplate target;

    DeferredIdempotencyTemplate(BeanFactory beans, Supplier<IdempotencyTemplate> setUp) {
        this.beans = beans;
        this.setUp = setUp;
    }

    @Override
    public <T, E extends Throwable> T execute(
            IdempotencyRequest request, ParameterizedTypeReference<T> resultType, IdempotentWork<T, E> work) throws E {
        return call(() -> target().execute(request, resultType, work));
    }

    @Override
    public <T, E extends Throwable> Outcome<T> transition(TransitionRequest<?> request, IdempotentWork<T, E> work)
            throws E {
        return call(() -> target().transition(request, work));
    }

    @Override
    public <T, E extends Throwable> Outcome<T> change(VersionRequest request, IdempotentWork<T, E> work) throws E {
        return call(() -> target().change(request, work));
    }

    @Override
    public String issueToken(String name) {
        return call(() -> target().issueToken(name));
    }

    @Override
    public KeyState lookUp(IdempotencyRequest request) {
        return call(() -> target().lookUp(request));
    }

    @Override
    public boolean forget(IdempotencyRequest request) {
        return call(() -> target().forget(request));
    }

    @Override
    public boolean abort(IdempotencyRequest request) {
        return call(() -> target().abort(request));
    }

    @Override
    public List<UnfinishedCall> unknownOutcomes(
            @Nullable String operation, Duration olderThan, @Nullable String after, int limit) {
        return target().unknownOutcomes(operation, olderThan, after, limit);
    }

    @Override
    public void resolveAsDone(UnfinishedCall call, @Nullable Object result) {
        target().resolveAsDone(call, result);
    }

    @Override
    public void resolveAsNotRun(UnfinishedCall call) {
        target().resolveAsNotRun(call);
    }

    @Override
    public void resolve(IdempotencyRequest request, @Nullable Object result) {
        call(() -> {
            target().resolve(request, result);
            return true;
        });
    }

    private <T, E extends Throwable> T call(IdempotentWork<T, E> call) throws E {
        try {
            return call.run();
        } catch (SetupException e) {
            throw SetupCheck.withOtherProblems(beans, e);
        }
    }

    /** It takes no lock, because setting up creates beans. Two templates made in a race share all their parts. */
    private IdempotencyTemplate target() {
        IdempotencyTemplate known = target;
        if (known == null) {
            known = SetupProblems.unwrapping(setUp);
            target = known;
        }
        return known;
    }
}
