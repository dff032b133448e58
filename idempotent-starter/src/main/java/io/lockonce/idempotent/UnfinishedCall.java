package io.lockonce.idempotent;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A call that has stopped after it may have had an effect. It shows no payload, result or token.
 *
 * @param id names the call to the endpoint, and is where the next page starts. It changes when a step is recorded.
 * @param key the business key or the client's key, or null for a token or a submit
 * @param caller its tenant and user, as far as they are known. A session is not shown.
 * @param began when the call was first tried, by the clock of the instance that tried it
 * @param finishedSteps the names of its finished steps, in order
 * @param unknownStep the step that may or may not have taken effect, or whose result a retry could not read
 * @param outgoingKey what that step gave its provider, if it is an outside step
 * @param blocked whether a retry is refused until the call is resolved, unless the step's look-up settles it. Otherwise
 *     a retry goes on by itself.
 */
public record UnfinishedCall(
        String id,
        String operation,
        @Nullable String key,
        Caller caller,
        @Nullable String consumerGroup,
        Instant began,
        List<String> finishedSteps,
        @Nullable String unknownStep,
        @Nullable String outgoingKey,
        boolean blocked) {}
