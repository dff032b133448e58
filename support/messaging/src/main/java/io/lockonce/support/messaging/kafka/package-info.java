/** Idempotency for Kafka listeners. Not API. */
@NullMarked
package io.lockonce.support.messaging.kafka;

import org.jspecify.annotations.NullMarked;
