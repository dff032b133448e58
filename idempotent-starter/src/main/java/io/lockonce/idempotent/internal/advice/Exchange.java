package io.lockonce.idempotent.internal.advice;

import io.lockonce.idempotent.IdempotencyKeyException;
import io.lockonce.idempotent.internal.result.ResultFormat;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** One call through an {@link EntryPoint}, such as one HTTP request or one message. The defaults fit a plain call. */
public interface Exchange {

    /** Returns the HTTP request that Spring has chosen the method for, or null for any other call. */
    default @Nullable Arrival arrival() {
        return null;
    }

    /** Returns the key that the client sent, or throws an {@link IdempotencyKeyException}. */
    default String clientKey() {
        throw new IdempotencyKeyException("The method was not called for an HTTP request, so it has no key.", null);
    }

    /** Returns the token that the client sent, or throws an {@link IdempotencyKeyException}. */
    default String token() {
        return clientKey();
    }

    /**
     * Adds to the payload what the arguments do not show.
     *
     * @param narrowed whether the payload is the value of the annotation's own expression
     */
    default @Nullable Object payload(@Nullable Object payload, boolean narrowed) {
        return payload;
    }

    /**
     * Returns the rest of the request that the method can read. It is compared unless the annotation sets a payload.
     */
    default @Nullable Object details() {
        return null;
    }

    /** Returns how the outermost annotation stores the result. */
    default ResultFormat format(ResultFormat plain) {
        return plain;
    }

    /** Returns the consumer group that records are scoped by, if there is one. */
    default @Nullable String consumerGroup() {
        return null;
    }

    /** Called just before the method itself runs, which for a duplicate it does not. */
    default void beforeWork() {}

    /** Tells whether the framework treats this result as a failure. */
    default boolean hasFailed(@Nullable Object result) {
        return false;
    }

    /** Called if the method has returned, and its call counts as a failure all the same. */
    default void returnedFailure() {}

    /** Called when the advice is about to return this result, whose transaction has ended. */
    default void finish(@Nullable Object result) throws IOException {}
}
