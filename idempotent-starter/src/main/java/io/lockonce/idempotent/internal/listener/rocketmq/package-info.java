/** Idempotency for RocketMQ listeners. Not API. */
@NullMarked
package io.lockonce.idempotent.internal.listener.rocketmq;

import org.jspecify.annotations.NullMarked;
