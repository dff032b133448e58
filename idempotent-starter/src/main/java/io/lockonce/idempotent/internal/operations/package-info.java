/** Metrics, the health check and the {@code idempotency} endpoint. Not API. */
@NullMarked
package io.lockonce.idempotent.internal.operations;

import org.jspecify.annotations.NullMarked;
