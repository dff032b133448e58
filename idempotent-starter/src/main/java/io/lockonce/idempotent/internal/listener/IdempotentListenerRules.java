package io.lockonce.idempotent.internal.listener;

import io.lockonce.idempotent.EarlyTransitionException;
import io.lockonce.idempotent.IdempotencyDuplicateException;
import io.lockonce.idempotent.IdempotencyException;
import io.lockonce.idempotent.IdempotencyInProgressException;
import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.idempotent.MissingRowException;
import io.lockonce.idempotent.VersionConflictException;
import io.lockonce.idempotent.internal.advice.Step;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.messaging.FailureKind;
import io.lockonce.support.messaging.ListenerRules;
import java.lang.annotation.Annotation;
import org.jspecify.annotations.Nullable;

/** What the idempotency annotations and exceptions mean for a message. */
final class IdempotentListenerRules implements ListenerRules {

    @Override
    public @Nullable FailureKind kindOf(Throwable thrown) {
        if (thrown instanceof IdempotencyInProgressException
                || thrown instanceof IdempotencyStoreException
                || (thrown instanceof IdempotencyDuplicateException duplicate && !duplicate.firstCallCompleted())) {
            return FailureKind.TRANSIENT;
        }
        boolean early = thrown instanceof EarlyTransitionException
                || thrown instanceof MissingRowException
                || (thrown instanceof VersionConflictException conflict && conflict.expected() > conflict.actual());
        if (early) {
            return FailureKind.EARLY;
        }
        return thrown instanceof IdempotencyException ? FailureKind.FAILED : null;
    }

    @Override
    public boolean needsSingleMessages(AdvisedMethod method) {
        return isIdempotent(method);
    }

    @Override
    public boolean isIdempotent(AdvisedMethod method) {
        return Step.ANNOTATIONS.stream()
                .anyMatch(type -> method.annotation(type).isPresent());
    }

    @Override
    public @Nullable Class<? extends Annotation> orderingAnnotation(AdvisedMethod method) {
        return method.annotation(IdempotentTransition.class).isPresent() ? IdempotentTransition.class : null;
    }
}
