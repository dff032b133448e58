/** Idempotency for RocketMQ listeners. Not API. */
@NullMarked
package io.lockonce.support.messaging.rocketmq;

import org.jspecify.annotations.NullMarked;
