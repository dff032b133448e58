/** Idempotency for WebFlux handlers. Not API. */
@NullMarked
package io.lockonce.idempotent.internal.web.flux;

import org.jspecify.annotations.NullMarked;
