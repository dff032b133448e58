package io.lockonce.support.advice;

import java.util.concurrent.CompletionStage;

/**
 * The locks around a reactive call, found in its subscriber context under this class. Advice that carries work on
 * after its subscriber has cancelled uses it to keep them.
 */
public interface LockScope {

    /** Keeps every enclosing lock until the returned action is run, which must happen once. */
    Runnable keep();

    /** Completes, with the exception to end in, if an enclosing lock is lost. The work must then be cancelled. */
    CompletionStage<RuntimeException> whenLost();
}
