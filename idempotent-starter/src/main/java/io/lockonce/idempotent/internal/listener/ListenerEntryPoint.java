package io.lockonce.idempotent.internal.listener;

import io.lockonce.idempotent.internal.advice.EntryPoint;
import io.lockonce.idempotent.internal.advice.Exchange;
import io.lockonce.support.messaging.Attempt;
import io.lockonce.support.messaging.Listener;
import java.util.List;
import java.util.Objects;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;

/** A listener's payload is its message's body, and its keys are scoped by its consumer group. */
record ListenerEntryPoint(Listener listener) implements EntryPoint {

    @Override
    public boolean takesMessages() {
        return true;
    }

    @Override
    public boolean isPayload(MethodParameter parameter) {
        return listener.isPayload(parameter);
    }

    @Override
    public @Nullable Object payloadOf(@Nullable Object argument) {
        return argument instanceof List<?> parts
                ? parts.stream().map(this::payloadOf).toList()
                : listener.bodyOf(argument);
    }

    @Override
    public Exchange open(MethodInvocation call) {
        return new MessageExchange(Objects.requireNonNull(Attempt.of(call)));
    }

    private static final class MessageExchange implements Exchange {

        private final Attempt attempt;
        private boolean ran;

        MessageExchange(Attempt attempt) {
            this.attempt = attempt;
        }

        @Override
        public @Nullable String consumerGroup() {
            return attempt.group();
        }

        @Override
        public void beforeWork() {
            ran = true;
            attempt.markBegun();
        }

        @Override
        public boolean hasFailed(@Nullable Object result) {
            return attempt.isRejected(result);
        }

        @Override
        public void returnedFailure() {
            attempt.markFailed();
        }

        @Override
        public void finish(@Nullable Object result) {
            if (!ran) {
                // A duplicate or a late event never reaches the listener's own acknowledgement.
                attempt.acknowledge();
            }
        }
    }
}
