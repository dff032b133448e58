package io.lockonce.support.messaging.kafka;

import io.lockonce.support.messaging.Escape;
import io.lockonce.support.messaging.FailureKind;
import io.lockonce.support.messaging.Listeners;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.ListenerExecutionFailedException;
import org.springframework.kafka.support.Acknowledgment;

/**
 * One call through a {@link ListenerWrapper}. It takes the method's failure to the container, although the annotation's
 * {@code errorHandler} or a {@code BatchToRecordAdapter} lies in between and may swallow it.
 */
final class ListenerCall {

    private static final ThreadLocal<ListenerCall> CURRENT = new ThreadLocal<>();

    private final Policy policy;
    private final KafkaContainer container;
    private final boolean firstOnly;
    private final List<? extends ConsumerRecord<?, ?>> records;

    private @Nullable Exception failure;
    private FailureKind kind = FailureKind.FAILED;
    private List<? extends ConsumerRecord<?, ?>> unfinished = List.of();
    private volatile boolean passesOn;

    /**
     * What is the same in each call of one container.
     *
     * @param distrustsHandler whether a failed record that is swallowed would be lost
     * @param split whether the method is called for each record of a batch. The container must then hear of a failure
     *     whatever the settings, since more records are at stake.
     * @param replies whether an {@code errorHandler} can answer for a record that does not reach the method
     */
    record Policy(
            KafkaContainer container, boolean distrustsHandler, boolean split, boolean replies, Listeners listeners) {}

    /**
     * Begins the call.
     *
     * @param records those that the method has yet to get, after any filter
     * @param firstOnly whether it gets only the first of them now, and those before it are done for good
     */
    ListenerCall(Policy policy, List<? extends ConsumerRecord<?, ?>> records, boolean firstOnly) {
        this.policy = policy;
        container = policy.container();
        this.records = records;
        this.firstOnly = firstOnly;
    }

    /** Notes a failure that the method's advice has not seen, such as an argument that cannot be converted. */
    static void noteFailure(Exception thrown) {
        ListenerCall call = CURRENT.get();
        if (call != null && call.failure == null) {
            call.note(thrown, call.policy.listeners().kindOf(thrown), call.firstOnly ? 0 : -1, call.policy.replies());
        }
    }

    /** Returns this thread's call, if it is of this method and not of a listener that has called it. */
    static @Nullable ListenerCall of(KafkaMethod method) {
        ListenerCall call = CURRENT.get();
        return call != null && method.isCalledBy(call.container) ? call : null;
    }

    KafkaContainer container() {
        return container;
    }

    List<? extends ConsumerRecord<?, ?>> records() {
        return records;
    }

    /** Runs Spring Kafka's adapter, which calls the method. */
    void run(@Nullable Acknowledgment real, Consumer<@Nullable Acknowledgment> adapter) {
        RuntimeException thrown = null;
        CURRENT.set(this);
        try {
            adapter.accept(real == null ? null : new UnlessFailed(real));
        } catch (RuntimeException e) {
            thrown = e;
            if (firstOnly) {
                noteFailure(e);
            }
        } catch (Escape escape) {
            // The exception that it carries is the failure.
            passesOn = true;
        } finally {
            CURRENT.remove();
        }
        if (failure == null && thrown != null) {
            throw thrown;
        }
        if (failure != null && (thrown != null || passesOn)) {
            // The error handler may have thrown an exception of its own.
            Throwable cause = thrown instanceof ListenerExecutionFailedException ? thrown.getCause() : thrown;
            cause = cause != null ? cause : failure;
            new ListenerFailure(cause, kind, unfinished).report();
            if (unfinished.isEmpty() && thrown instanceof ListenerExecutionFailedException) {
                throw thrown;
            }
            throw unfinished.isEmpty()
                    ? new ListenerExecutionFailedException("The listener failed", cause)
                    : new BatchListenerFailedException("A record of the batch failed", cause, unfinished.get(0));
        }
    }

    /**
     * Notes the method's failure, and returns what it must throw.
     *
     * @param index the failed record, if those before it are done for good; or -1
     * @param answered whether the {@code errorHandler} can answer for the record, through {@code @SendTo}
     */
    Throwable fail(Exception failure, FailureKind kind, int index, boolean answered) {
        note(failure, kind, index, answered);
        // An error handler would take a record that only has to wait for a bad one.
        return container.maySwallowFailures() && kind == FailureKind.TRANSIENT ? new Escape(failure) : failure;
    }

    private void note(Exception failure, FailureKind kind, int index, boolean answered) {
        this.failure = failure;
        this.kind = kind;
        unfinished = index < 0 ? List.of() : records.subList(index, records.size());
        passesOn = policy.split() || (policy.distrustsHandler() && !(answered && kind == FailureKind.FAILED));
    }

    /** Keeps an {@code errorHandler} from settling a record that goes on to the container. */
    private final class UnlessFailed implements Acknowledgment {
        private final Acknowledgment real;

        UnlessFailed(Acknowledgment real) {
            this.real = real;
        }

        @Override
        public void acknowledge() {
            unlessFailed(real::acknowledge);
        }

        @Override
        public void acknowledge(int index) {
            unlessFailed(() -> real.acknowledge(index));
        }

        @Override
        public void nack(Duration sleep) {
            unlessFailed(() -> real.nack(sleep));
        }

        @Override
        public void nack(int index, Duration sleep) {
            unlessFailed(() -> real.nack(index, sleep));
        }

        @Override
        public boolean isOutOfOrderCommit() {
            return real.isOutOfOrderCommit();
        }

        private void unlessFailed(Runnable step) {
            if (!passesOn) {
                step.run();
            }
        }
    }
}
