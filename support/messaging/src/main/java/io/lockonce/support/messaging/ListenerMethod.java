package io.lockonce.support.messaging;

import io.lockonce.support.SetupException;
import io.lockonce.support.advice.AdvisedMethod;
import java.lang.annotation.Annotation;
import org.jspecify.annotations.Nullable;

/**
 * An annotated method that may be a listener.
 *
 * @param annotation one of its Lockonce annotations, to name in messages
 * @param idempotent whether a message that has taken effect can come again without harm
 * @param singleMessages whether a batch is split, with one call for each message
 * @param ordering its annotation that refuses early events, if it has one. Those then need somewhere to go.
 */
public record ListenerMethod(
        AdvisedMethod advised,
        Class<? extends Annotation> annotation,
        boolean idempotent,
        boolean singleMessages,
        @Nullable Class<? extends Annotation> ordering) {

    /** Returns the start-up failure for this listener; {@code problem} continues the sentence. */
    public SetupException refuse(String problem, String action) {
        return advised.refuse(annotation, problem, action);
    }
}
