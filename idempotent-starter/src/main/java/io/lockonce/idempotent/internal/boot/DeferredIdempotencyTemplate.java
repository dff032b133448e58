package io.lockonce.idempotent.internal.boot;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.IdempotentWork;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.Outcome;
import io.lockonce.idempotent.TransitionRequest;
import io.lockonce.idempotent.VersionRequest;
import io.lockonce.support.check.SetupProblems;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/**
 * Sets the real template up at its first call. So this bean can always be created, and a wrong setting is reported
 * with all other problems at start-up, or by that call.
 */
final class DeferredIdempotencyTemplate implements IdempotencyTemplate {

    private final Supplier<IdempotencyTemplate> setUp;
    private volatile @Nullable IdempotencyTemplate target;

    DeferredIdempotencyTemplate(Supplier<IdempotencyTemplate> setUp) {
        this.setUp = setUp;
    }

    @Override
    public <T, E extends Throwable> T execute(
            IdempotencyRequest request, ParameterizedTypeReference<T> resultType, IdempotentWork<T, E> work) throws E {
        return target().execute(request, resultType, work);
    }

    @Override
    public <T, E extends Throwable> Outcome<T> transition(TransitionRequest<?> request, IdempotentWork<T, E> work)
            throws E {
        return target().transition(request, work);
    }

    @Override
    public <T, E extends Throwable> Outcome<T> change(VersionRequest request, IdempotentWork<T, E> work) throws E {
        return target().change(request, work);
    }

    @Override
    public String issueToken(String name) {
        return target().issueToken(name);
    }

    @Override
    public KeyState lookUp(IdempotencyRequest request) {
        return target().lookUp(request);
    }

    @Override
    public boolean forget(IdempotencyRequest request) {
        return target().forget(request);
    }

    @Override
    public boolean abort(IdempotencyRequest request) {
        return target().abort(request);
    }

    @Override
    public void resolve(IdempotencyRequest request, @Nullable Object result) {
        target().resolve(request, result);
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
