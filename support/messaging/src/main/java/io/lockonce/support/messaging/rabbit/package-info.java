/**
 * The adapter for RabbitMQ, through Spring AMQP. Start at {@code RabbitContainer}, which sees each message before and
 * after the application's error handling. Not API.
 */
@NullMarked
package io.lockonce.support.messaging.rabbit;

import org.jspecify.annotations.NullMarked;
