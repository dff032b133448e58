package io.lockonce.idempotent.advice;

import io.lockonce.idempotent.CallerResolver;

/** A resolver of Lockonce's own, as opposed to the application's, which reactive methods could not stand in for. */
public interface DefaultCallerResolver extends CallerResolver {}
