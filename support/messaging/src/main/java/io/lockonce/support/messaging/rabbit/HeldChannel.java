package io.lockonce.support.messaging.rabbit;

import com.rabbitmq.client.Channel;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.AmqpIOException;
import org.springframework.amqp.rabbit.connection.ChannelProxy;
import org.springframework.aop.support.AopUtils;

/**
 * Stands in for the channel where the application acknowledges by hand. It holds back what the listener and its error
 * handler say about a delivery until the outcome is known, and sees that no message is settled twice, for which
 * RabbitMQ would close the channel.
 *
 * <p>A batch has one in every acknowledge mode. Spring AMQP rejects a message of a batch that it cannot convert, and
 * calls the listener with the rest. That rejection is only noted, since it could drop the message.
 */
final class HeldChannel implements InvocationHandler {

    private record Settlement(Verdict verdict, boolean multiple) {}

    private enum State {
        HOLDING,
        /** The container settles the delivery, or it has succeeded and the application may settle it later. */
        RELEASED,
        /** The delivery has been settled for the application. */
        OVERRULED
    }

    private final Channel channel;
    private final List<ReceivedMessage> messages;

    // Guarded by this.
    private final Map<Long, Settlement> held = new LinkedHashMap<>();
    private final Set<ReceivedMessage> unreadable = new HashSet<>();
    private @Nullable ReceivedMessage lastRead;
    private State state;
    private boolean convertingBatch;
    private boolean acknowledgedForListener;

    HeldChannel(Channel channel, List<ReceivedMessage> messages, boolean manual) {
        this.channel = channel;
        this.messages = messages;
        state = manual ? State.HOLDING : State.RELEASED;
    }

    Channel proxy() {
        Class<?> type = channel instanceof ChannelProxy ? ChannelProxy.class : Channel.class;
        return (Channel) Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, this);
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        Settlement settlement = switch (method.getName()) {
            case "basicAck" -> new Settlement(Verdict.ACKNOWLEDGE, (boolean) arguments[1]);
            case "basicNack" -> new Settlement(rejection(arguments[2]), (boolean) arguments[1]);
            case "basicReject" -> new Settlement(rejection(arguments[1]), false);
            default -> null;
        };
        if (settlement != null && hold((long) arguments[0], settlement)) {
            return null;
        }
        if (AopUtils.isEqualsMethod(method) && proxy == arguments[0]) {
            return true;
        }
        return AopUtils.invokeJoinpointUsingReflection(channel, method, arguments);
    }

    private static Verdict rejection(Object requeue) {
        return (boolean) requeue ? Verdict.REQUEUE : Verdict.REJECT;
    }

    private synchronized boolean hold(long tag, Settlement settlement) {
        if (convertingBatch && settlement.equals(new Settlement(Verdict.REJECT, false))) {
            // The parts of a pack share their tag.
            unreadable.addAll(lastRead != null && lastRead.tag() == tag ? List.of(lastRead) : withTag(tag));
            return true;
        }
        if (isUnreadable(tag)) {
            return true;
        }
        // The tag 0 stands for every message that is outstanding.
        if (tag != 0 && withTag(tag).isEmpty()) {
            return false;
        }
        if (state == State.RELEASED) {
            // A lock's fallback may acknowledge later, from another thread.
            return acknowledgedForListener && settlement.verdict() == Verdict.ACKNOWLEDGE;
        }
        held.merge(tag, settlement, (first, second) -> first.verdict() == Verdict.ACKNOWLEDGE ? second : first);
        return true;
    }

    private List<ReceivedMessage> withTag(long tag) {
        return messages.stream().filter(each -> each.tag() == tag).toList();
    }

    private synchronized boolean isUnreadable(long tag) {
        return !unreadable.isEmpty() && !withTag(tag).isEmpty() && unreadable.containsAll(withTag(tag));
    }

    /** Returns a copy of the batch that notes which message is being converted. */
    List<?> watching(List<?> batch) {
        return new WatchedBatch(batch);
    }

    private synchronized void noteRead(Object message) {
        if (convertingBatch) {
            lastRead = messages.stream()
                    .filter(each -> each.is(message))
                    .findFirst()
                    .orElse(null);
        }
    }

    /** A listener that takes the messages themselves gets this list, and may change it. */
    private final class WatchedBatch extends AbstractList<Object> {
        private final List<Object> batch;

        WatchedBatch(List<?> batch) {
            this.batch = new ArrayList<>(batch);
        }

        @Override
        public Object get(int index) {
            noteRead(batch.get(index));
            return batch.get(index);
        }

        @Override
        public int size() {
            return batch.size();
        }

        @Override
        public Object set(int index, Object message) {
            return batch.set(index, message);
        }

        @Override
        public void add(int index, Object message) {
            batch.add(index, message);
        }

        @Override
        public Object remove(int index) {
            return batch.remove(index);
        }
    }

    /** Says whether a rejection now comes from the conversion of a batch, and not from the listener. */
    synchronized void setConvertingBatch(boolean converting) {
        convertingBatch = converting;
    }

    /** Returns the messages of a batch that the listener did not get. */
    synchronized List<ReceivedMessage> unreadable() {
        return messages.stream().filter(unreadable::contains).toList();
    }

    /** Acknowledges the delivery for a listener that has not run. */
    synchronized void acknowledge() {
        if (held.isEmpty()) {
            acknowledgedForListener = true;
            tagsFor(Verdict.ACKNOWLEDGE).forEach(tag -> hold(tag, new Settlement(Verdict.ACKNOWLEDGE, false)));
        }
    }

    /** Returns what the application has said, with the verdict that keeps a message before any other. */
    synchronized @Nullable Verdict verdict() {
        List<Verdict> order = List.of(Verdict.REQUEUE, Verdict.REJECT, Verdict.ACKNOWLEDGE);
        return held.values().stream()
                .map(Settlement::verdict)
                .min(Comparator.comparing(order::indexOf))
                .orElse(null);
    }

    /** Forgets an earlier attempt. */
    synchronized void forgetAll() {
        held.clear();
    }

    /** Forgets the acknowledgements of work that has not committed. */
    synchronized void forgetAcknowledgements() {
        held.values().removeIf(each -> each.verdict() == Verdict.ACKNOWLEDGE);
    }

    /** Passes on what the application has said, and whatever it says later. Unreadable messages must have been kept. */
    synchronized void release() {
        if (state == State.HOLDING) {
            // These come first, since the application may settle all messages up to a tag.
            tagsFor(Verdict.ACKNOWLEDGE)
                    .filter(this::isUnreadable)
                    .forEach(tag -> send(tag, new Settlement(Verdict.ACKNOWLEDGE, false)));
        }
        state = State.RELEASED;
        held.forEach(this::send);
    }

    /** Settles the delivery in place of the application. */
    synchronized void overrule(Verdict verdict, boolean transacted) {
        state = State.OVERRULED;
        if (!channel.isOpen()) {
            // RabbitMQ has requeued the messages already.
            return;
        }
        try {
            if (transacted) {
                channel.txRollback();
            }
            tagsFor(verdict).forEach(tag -> send(tag, new Settlement(verdict, false)));
            if (transacted) {
                channel.txCommit();
            }
        } catch (IOException e) {
            throw new AmqpIOException(e);
        }
    }

    private LongStream tagsFor(Verdict verdict) {
        return messages.stream()
                .filter(each -> verdict != Verdict.ACKNOWLEDGE || each.ownsTag())
                .mapToLong(ReceivedMessage::tag)
                .distinct();
    }

    private void send(long tag, Settlement settlement) {
        boolean requeue = settlement.verdict() == Verdict.REQUEUE;
        try {
            if (settlement.verdict() == Verdict.ACKNOWLEDGE) {
                channel.basicAck(tag, settlement.multiple());
            } else if (settlement.multiple()) {
                channel.basicNack(tag, true, requeue);
            } else {
                channel.basicReject(tag, requeue);
            }
        } catch (IOException e) {
            throw new AmqpIOException(e);
        }
    }
}
