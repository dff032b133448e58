package io.lockonce.idempotent.internal.payload;

import org.jspecify.annotations.Nullable;

/**
 * The payload of a listener that takes more than a message's body.
 *
 * @param body what counts
 * @param arguments what a record in format 1 may hold instead, since most brokers' headers counted there
 */
public record MessagePayload(
        @Nullable Object body, @Nullable Object arguments) {}
