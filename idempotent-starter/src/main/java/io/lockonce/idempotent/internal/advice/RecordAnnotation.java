package io.lockonce.idempotent.internal.advice;

import io.lockonce.idempotent.IdempotencyRequest.Strategy;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentSubmit;
import io.lockonce.idempotent.IdempotentToken;
import java.lang.annotation.Annotation;
import org.springframework.core.annotation.AnnotationAttributes;
import org.springframework.core.annotation.AnnotationUtils;

/**
 * The attributes of one of the annotations that keep a record.
 *
 * @param keyAttribute the name of the attribute that {@code key} comes from
 */
record RecordAnnotation(
        Class<? extends Annotation> type,
        Strategy strategy,
        String keyAttribute,
        String key,
        String retention,
        AnnotationAttributes common) {

    static RecordAnnotation of(Annotation annotation) {
        if (annotation instanceof Idempotent it) {
            return of(it, it.key().isEmpty() ? Strategy.CLIENT_KEY : Strategy.KEY, "key", it.key(), it.retention());
        }
        return annotation instanceof IdempotentToken it
                ? of(it, Strategy.TOKEN, "token", it.token(), it.retention())
                : of(annotation, Strategy.SUBMIT, "", "", ((IdempotentSubmit) annotation).window());
    }

    private static RecordAnnotation of(
            Annotation annotation, Strategy strategy, String attribute, String key, String retention) {
        return new RecordAnnotation(
                annotation.annotationType(),
                strategy,
                attribute,
                key,
                retention,
                AnnotationUtils.getAnnotationAttributes(null, annotation));
    }
}
