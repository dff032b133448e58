package io.lockonce.idempotent.internal.advice;

import io.lockonce.support.SetupException;
import io.lockonce.support.advice.AdvisedMethod;
import java.lang.annotation.Annotation;
import java.util.Optional;

/** A bean that recognises the methods which one kind of framework calls, such as HTTP handlers. */
public interface EntryPoints {

    /**
     * Returns the method's entry point, if it is of this kind.
     *
     * @throws SetupException if it is, but cannot be made idempotent
     */
    Optional<EntryPoint> recognise(AdvisedMethod method, Class<? extends Annotation> annotation);
}
