package io.lockonce.support.messaging.rabbit;

import com.rabbitmq.client.Channel;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.AmqpIOException;
import org.springframework.amqp.rabbit.connection.ChannelProxy;
import org.springframework.aop.support.AopUtils;

/**
 * Stands in for the channel where the application acknowledges by hand. It holds back what the listener and its error
 * handler say about a delivery until the outcome is known, and sees that no message is settled twice, for which
 * RabbitMQ would close the channel.
 */
final class HeldChannel implements InvocationHandler {

    private record Settlement(Verdict verdict, boolean multiple) {}

    private enum State {
        HOLDING,
        /** The delivery has succeeded, and the application may settle it later. */
        RELEASED,
        /** The delivery has failed, and has been settled for the application. */
        OVERRULED
    }

    private final Channel channel;
    private final List<ReceivedMessage> messages;

    // Guarded by this.
    private final Map<Long, Settlement> held = new LinkedHashMap<>();
    private State state = State.HOLDING;

    HeldChannel(Channel channel, List<ReceivedMessage> messages) {
        this.channel = channel;
        this.messages = messages;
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
        // The tag 0 stands for every message that is outstanding.
        if (state == State.RELEASED || (tag != 0 && messages.stream().noneMatch(each -> each.tag() == tag))) {
            return false;
        }
        held.merge(tag, settlement, (first, second) -> first.verdict() == Verdict.ACKNOWLEDGE ? second : first);
        return true;
    }

    /** Acknowledges the delivery for a listener that has not run. */
    synchronized void acknowledge() {
        if (held.isEmpty()) {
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

    /** Passes on what the application has said, and whatever it says later. */
    synchronized void release() {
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
