package io.lockonce.idempotent.internal.advice;

import io.lockonce.idempotent.IdempotencyException;
import io.lockonce.idempotent.IdempotencyException.Reason;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.text.UserMessages;
import java.lang.annotation.Annotation;
import java.util.Set;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.core.annotation.AnnotationUtils;

/**
 * Gives the exceptions of one annotation their text for end users.
 *
 * @param declared has the annotation's {@code message} in front of the {@code general} texts
 */
record RefusalTexts(UserMessages declared, UserMessages general) {

    /** What a {@code message} is written for. "Do not submit twice" would be a lie when the store is down. */
    private static final Set<Reason> DECLARED = Set.of(
            Reason.DUPLICATE,
            Reason.IN_PROGRESS,
            Reason.EARLY_TRANSITION,
            Reason.CONFLICTING_TRANSITION,
            Reason.VERSION_CONFLICT);

    static RefusalTexts of(AdvisedMethod method, Annotation annotation) {
        String message = String.valueOf(AnnotationUtils.getValue(annotation, "message"));
        return new RefusalTexts(
                UserMessages.of(method, annotation.annotationType(), message), UserMessages.of(method.beans()));
    }

    /** {@code own} is false for an exception that has come out of the method. */
    void describe(IdempotencyException refusal, boolean own) {
        refusal.initMessages(
                own && DECLARED.contains(refusal.reason()) ? declared : general, LocaleContextHolder.getLocale());
    }
}
