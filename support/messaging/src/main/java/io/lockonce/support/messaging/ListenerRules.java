package io.lockonce.support.messaging;

import io.lockonce.support.advice.AdvisedMethod;
import java.lang.annotation.Annotation;
import org.jspecify.annotations.Nullable;

/** A bean that tells what one starter's annotations and exceptions mean for a message. */
public interface ListenerRules {

    /** Judges one exception of this starter's, without its causes. Returns null for any other. */
    @Nullable
    FailureKind kindOf(Throwable thrown);

    /** Tells whether the method's annotations skip a message that has already taken effect. */
    default boolean isIdempotent(AdvisedMethod method) {
        return false;
    }

    /** Tells whether the method's annotations speak of one message, so that a batch must be split. */
    boolean needsSingleMessages(AdvisedMethod method);

    /** Returns the method's annotation that refuses early events as a matter of course, or null. */
    default @Nullable Class<? extends Annotation> orderingAnnotation(AdvisedMethod method) {
        return null;
    }
}
