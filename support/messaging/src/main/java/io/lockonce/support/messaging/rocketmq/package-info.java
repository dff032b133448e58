/** RocketMQ listeners: on the classic client, and on version 5's gRPC client. Not API. */
@NullMarked
package io.lockonce.support.messaging.rocketmq;

import org.jspecify.annotations.NullMarked;
