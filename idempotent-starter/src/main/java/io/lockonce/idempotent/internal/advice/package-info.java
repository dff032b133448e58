/** Reads the idempotency annotations, and runs their methods on the engine. Not API: any release may change it. */
@NullMarked
package io.lockonce.idempotent.internal.advice;

import org.jspecify.annotations.NullMarked;
