package io.lockonce.idempotent.internal.operations;

import io.lockonce.idempotent.IdempotencyException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.internal.engine.RecordHandle;
import io.lockonce.idempotent.internal.result.ResultFormats;
import io.lockonce.internal.Keys;
import io.lockonce.support.expression.Durations;
import java.time.Duration;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * What an operator wants done to a record. Each action needs one state, so it does nothing if the state has changed
 * since the operator looked.
 *
 * @param write makes the change, and tells whether the record was still as it had been found
 */
record OperatorAction(String action, KeyState from, KeyState to, Predicate<RecordHandle> write) {

    /** Throws an {@link IllegalArgumentException} that names what is wrong. */
    static OperatorAction parse(
            @Nullable String action, @Nullable String result, @Nullable String retention, ResultFormats results) {
        if (action == null
                || !Set.of("complete", "forget", "forget-completed", "abort").contains(action)) {
            throw new IllegalArgumentException("The action is " + (action == null ? "missing" : Keys.quote(action))
                    + ". It must be complete, forget, forget-completed or abort.");
        }
        if (action.equals("complete")) {
            String text = results.resolvedByOperator(result);
            Duration kept = retention(retention);
            return new OperatorAction(
                    action, KeyState.OUTCOME_UNKNOWN, KeyState.COMPLETED, found -> found.complete(text, kept));
        }

        if (result != null || retention != null) {
            throw new IllegalArgumentException("A result and a retention go only with the action complete.");
        }
        if (action.equals("abort")) {
            return new OperatorAction(action, KeyState.RUNNING, KeyState.ABSENT, OperatorAction::abort);
        }
        return action.equals("forget")
                ? new OperatorAction(
                        action, KeyState.OUTCOME_UNKNOWN, KeyState.ABSENT, RecordHandle::deleteUnlessCompleted)
                : new OperatorAction(action, KeyState.COMPLETED, KeyState.ABSENT, RecordHandle::delete);
    }

    private static boolean abort(RecordHandle running) {
        try {
            Assert.isTrue(
                    running.isInTransaction(), "The key is under a lease, which ends by itself if its call has died.");
            return running.abort();
        } catch (IdempotencyStoreException down) {
            throw down;
        } catch (IdempotencyException unsupported) {
            throw new IllegalArgumentException(unsupported.getMessage(), unsupported);
        }
    }

    /**
     * The default is for ever: the record does not hold its operation's retention, and a shorter one would let the call
     * run again.
     */
    private static Duration retention(@Nullable String text) {
        if (text == null) {
            return IdempotencyRequest.FOREVER;
        }
        try {
            // A bare number would be read as milliseconds. If seconds were meant, the call could run again too soon.
            Assert.isTrue(!text.strip().matches("\\+?\\d+"), "It has no unit.");
            Duration retention = Durations.parse("retention", text);
            IdempotencyRequest.ofKey("name", "key").retention(retention);
            return retention;
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "The retention " + Keys.quote(text) + " must be a duration from 100ms to 100 years,"
                            + " with its unit, such as 30d, or forever.",
                    e);
        }
    }
}
