package io.lockonce.support.messaging.rocketmq;

import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.AsyncTypes;
import io.lockonce.support.messaging.Delivery;
import io.lockonce.support.messaging.Listener;
import io.lockonce.support.messaging.ListenerMethod;
import io.lockonce.support.messaging.Listeners;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import org.apache.rocketmq.client.apis.consumer.ConsumeResult;
import org.apache.rocketmq.client.apis.message.MessageView;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.core.MethodParameter;

/**
 * A method that version 5's client calls, or that the application calls with one of its messages. The broker
 * redelivers a message that fails and in the end keeps it, and the proxy prolongs a push consumer's hold on one that
 * waits. No group scopes the keys, since stored records have none.
 *
 * @param returnsResult whether it answers to a push consumer
 */
record GrpcMethod(boolean returnsResult) implements Listener, Delivery {

    static Optional<Listener> recognise(ListenerMethod candidate) {
        AdvisedMethod method = candidate.advised();
        if (method.returnType().toClass() == ConsumeResult.class) {
            return Optional.of(new GrpcMethod(true));
        }
        boolean takesMessage = List.of(method.method().getParameterTypes()).contains(MessageView.class);
        return takesMessage && !AsyncTypes.isAsync(method) ? Optional.of(new GrpcMethod(false)) : Optional.empty();
    }

    @Override
    public boolean isPayload(MethodParameter parameter) {
        return true;
    }

    @Override
    public @Nullable Object bodyOf(@Nullable Object argument) {
        if (!(argument instanceof MessageView message)) {
            return argument;
        }
        ByteBuffer buffer = message.getBody().duplicate();
        byte[] body = new byte[buffer.remaining()];
        buffer.get(body);
        return body;
    }

    @Override
    public Delivery open(ProxyMethodInvocation call) {
        return this;
    }

    @Override
    public boolean isFromContainer() {
        return returnsResult && Listeners.isCalledBy("org.apache.rocketmq.client.java.");
    }

    /** A message's view cannot be changed. */
    @Override
    public boolean restoreArguments(int index) {
        return true;
    }

    /** The result is an enum in older clients, and a class in newer ones. */
    @Override
    public boolean asksForRedelivery(@Nullable Object result) {
        return returnsResult && !ConsumeResult.SUCCESS.equals(result);
    }
}
