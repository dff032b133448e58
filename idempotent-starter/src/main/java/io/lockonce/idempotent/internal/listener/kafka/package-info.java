/** Idempotency for Kafka listeners. Not API. */
@NullMarked
package io.lockonce.idempotent.internal.listener.kafka;

import org.jspecify.annotations.NullMarked;
