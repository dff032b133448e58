/** What Kafka and RocketMQ listeners add to the annotations. Not API. */
@NullMarked
package io.lockonce.idempotent.internal.listener;

import org.jspecify.annotations.NullMarked;
