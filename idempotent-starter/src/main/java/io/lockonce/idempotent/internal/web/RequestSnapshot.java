package io.lockonce.idempotent.internal.web;

import io.lockonce.idempotent.internal.advice.Arrival;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A copy of what an asynchronous handler needs of its request, which may end before the work does.
 *
 * @param handler the one that Spring has chosen
 * @param keys the values of the key's header
 * @param replayed set if the response is to be marked as a replay
 */
public record RequestSnapshot(
        @Nullable Object handler, List<String> keys, Arrival arrival, RequestTarget target, AtomicBoolean replayed) {

    public static final String REPLAYED_HEADER = "Idempotent-Replayed";
}
