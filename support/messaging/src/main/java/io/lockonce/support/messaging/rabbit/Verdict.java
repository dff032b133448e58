package io.lockonce.support.messaging.rabbit;

/** What a consumer can tell RabbitMQ about a message. */
enum Verdict {
    ACKNOWLEDGE,
    REQUEUE,
    /** The message goes to its queue's dead-letter exchange, and is dropped if there is none. */
    REJECT
}
