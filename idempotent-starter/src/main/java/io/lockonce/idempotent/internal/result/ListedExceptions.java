package io.lockonce.idempotent.internal.result;

import io.lockonce.idempotent.IdempotencyException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.internal.Stages;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Matches what work has thrown against a request's lists. Causes are ignored: an exception that wraps a listed one may
 * have been thrown after more work was done.
 */
public final class ListedExceptions {

    private ListedExceptions() {}

    /** Tells whether {@code retryFor} says that the work has had no effect. */
    public static boolean hadNoEffect(IdempotencyRequest request, @Nullable Throwable thrown) {
        return thrown != null && matches(request.settings().retryFor(), thrown);
    }

    /** Tells whether {@code recordFor} makes it the outcome. A refusal by Lockonce never is: it can pass. */
    public static boolean isRecorded(IdempotencyRequest request, @Nullable Throwable thrown) {
        return thrown != null
                && matches(request.settings().recordFor(), thrown)
                && !(Stages.unwrap(thrown) instanceof IdempotencyException)
                && !hadNoEffect(request, thrown);
    }

    private static boolean matches(List<Class<? extends Throwable>> types, Throwable thrown) {
        Throwable own = Stages.unwrap(thrown);
        return types.stream().anyMatch(type -> type.isInstance(own));
    }
}
