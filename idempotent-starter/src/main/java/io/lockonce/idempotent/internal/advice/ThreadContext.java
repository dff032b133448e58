package io.lockonce.idempotent.internal.advice;

import io.lockonce.idempotent.Caller;
import java.util.Map;

/** A bean that copies what only the current thread knows, for a call that will go on elsewhere. */
@FunctionalInterface
public interface ThreadContext {

    /** The key of the {@link Caller} whose request the thread is serving. */
    String CALLER = ThreadContext.class.getName() + ".CALLER";

    /** Returns entries for a subscriber context. They stay valid after the request has ended. */
    Map<Object, Object> capture();
}
