package io.lockonce.support.messaging.rocketmq;

import io.lockonce.support.messaging.Attempt;
import io.lockonce.support.messaging.Delivery;
import io.lockonce.support.messaging.FailureKind;
import io.lockonce.support.messaging.Listeners;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyContext;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyStatus;
import org.apache.rocketmq.client.consumer.listener.ConsumeOrderlyStatus;
import org.apache.rocketmq.client.impl.consumer.ProcessQueue;
import org.apache.rocketmq.common.message.MessageExt;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.ProxyMethodInvocation;

/** One call from the classic client. The broker redelivers a message that fails, and in the end keeps it. */
final class ClassicDelivery implements Delivery {

    private static final Logger log = LoggerFactory.getLogger(ClassicDelivery.class);
    private static final Set<String> CONSUMED = Set.of("CONSUME_SUCCESS", "SUCCESS", "COMMIT");

    private final ClassicMethod.Traits method;
    private final ClassicCall call;
    private final ProxyMethodInvocation invocation;
    private final List<SentMessage> sent;
    private @Nullable Attempt attempt;
    private boolean followsOthers;
    private boolean givenBack;

    ClassicDelivery(ClassicMethod.Traits method, ClassicCall call, ProxyMethodInvocation invocation) {
        this.method = method;
        this.call = call;
        this.invocation = invocation;
        sent = call.messages().stream().map(SentMessage::new).toList();
    }

    @Override
    public @Nullable String group() {
        return method.group();
    }

    @Override
    public boolean isBatch() {
        return method.takesBatch();
    }

    @Override
    public boolean isFromContainer() {
        return Listeners.isCalledBy("org.apache.rocketmq.client.");
    }

    @Override
    public void intercept(@Nullable Object[] arguments, int index, Attempt attempt) {
        this.attempt = attempt;
        followsOthers = index > 0;
        sent.forEach(SentMessage::renewStamp);
        ConsumeConcurrentlyContext context = call.context();
        if (context != null) {
            context.setAckIndex(Integer.MAX_VALUE);
        }
    }

    @Override
    public boolean asksForRedelivery(@Nullable Object result) {
        ConsumeConcurrentlyContext context = call.context();
        boolean asks = (context != null && context.getAckIndex() < 0)
                || (method.returnsStatus() && !(result instanceof Enum<?> status && CONSUMED.contains(status.name())));
        if (asks && holdsFailures()) {
            // The client must not hear of it. As a failure, the message is tried again in place.
            Objects.requireNonNull(attempt).markFailed();
            return false;
        }
        return asks;
    }

    @Override
    public boolean retriesInPlace(FailureKind kind) {
        return kind == FailureKind.TRANSIENT || holdsFailures();
    }

    /**
     * The client drops a broadcast that fails, unless it consumes in order. In order, it repeats the whole batch, with
     * the work that has committed under a lock alone.
     */
    private boolean holdsFailures() {
        ClassicConsumer consumer = call.consumer();
        return (consumer != null && !consumer.isOrderly() && consumer.isBroadcasting())
                || (isLaterInOrderlyBatch() && !method.idempotent() && !canEndOrderlyBatch());
    }

    private boolean isLaterInOrderlyBatch() {
        return followsOthers && call.context() == null;
    }

    /** Tells whether the messages before this one can be committed without it. */
    private boolean canEndOrderlyBatch() {
        return isLaterInOrderlyBatch() && call.queue() != null;
    }

    @Override
    public boolean restoreArguments(int index) {
        sent.forEach(SentMessage::restore);
        ClassicConsumer consumer = call.consumer();
        if (!method.takesBatch() && consumer != null && consumer.calls(invocation.getProxy())) {
            invocation.getArguments()[0] = consumer.convert(call.messages().get(0));
        }
        return !sent.isEmpty();
    }

    /** A queue is dropped when its consumer shuts down, or when it passes to another one, which fetches it anew. */
    @Override
    public boolean isStopping() {
        ProcessQueue queue = call.queue();
        return queue != null && queue.isDropped();
    }

    @Override
    public @Nullable Object fail(int index, FailureKind kind, Throwable failure) throws Throwable {
        if (canEndOrderlyBatch()) {
            log.warn("A message has not taken effect, and comes first in the next batch.", failure);
            return null;
        }
        if (retriesInPlace(kind)) {
            giveBack();
        }
        if (call.context() == null) {
            throw failure;
        }
        // An exception would fail the whole batch.
        log.warn("A message from {} has not taken effect.", call.context().getMessageQueue(), failure);
        return ConsumeConcurrentlyStatus.RECONSUME_LATER;
    }

    /**
     * The client sends back everything after a failure, and often fetches it as one batch again. A message that was not
     * tried now might never be, and an early event would stay in front of the one that it waits for.
     */
    @Override
    public boolean continuesBatch() {
        return method.idempotent() && call.context() != null && !givenBack;
    }

    @Override
    public @Nullable Object failBatch(int done, @Nullable Object result) {
        ConsumeConcurrentlyContext context = call.context();
        if (canEndOrderlyBatch()) {
            // The client commits what is left of the batch, and takes the rest next, with the failed message first.
            List<MessageExt> rest =
                    call.messages().subList(done, call.messages().size());
            Objects.requireNonNull(call.queue()).makeMessageToConsumeAgain(rest);
            return ConsumeOrderlyStatus.SUCCESS;
        }
        if (context == null) {
            return result;
        }
        context.setAckIndex(done - 1);
        return done == 0 ? ConsumeConcurrentlyStatus.RECONSUME_LATER : ConsumeConcurrentlyStatus.CONSUME_SUCCESS;
    }

    /** Makes sure that a wait which was cut short counts as no delivery. */
    private void giveBack() {
        givenBack = true;
        // The client ignores the results from a dropped queue, and leaves its offset in front of them.
        ProcessQueue queue = call.queue();
        if (queue != null) {
            queue.setDropped(true);
        }
        // An orderly consumer counts deliveries itself, and is about to count this one.
        if (call.context() == null) {
            call.messages().forEach(message -> message.setReconsumeTimes(message.getReconsumeTimes() - 1));
        }
    }
}
