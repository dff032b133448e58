package io.lockonce.support.messaging.rocketmq;

import java.util.List;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyContext;
import org.apache.rocketmq.client.consumer.listener.ConsumeOrderlyContext;
import org.apache.rocketmq.client.hook.ConsumeMessageContext;
import org.apache.rocketmq.client.impl.consumer.ProcessQueue;
import org.apache.rocketmq.common.message.MessageExt;
import org.apache.rocketmq.common.message.MessageQueue;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/**
 * What can be seen of the classic client's side of one call.
 *
 * @param context the argument of the client's own concurrent listener
 * @param consumer null unless it is a bean, or in one of the starter's containers
 * @param queue where the consumer keeps the messages until they are consumed
 */
record ClassicCall(
        List<MessageExt> messages,
        @Nullable ConsumeConcurrentlyContext context,
        @Nullable ClassicConsumer consumer,
        @Nullable ProcessQueue queue) {

    static ClassicCall of(ProxyMethodInvocation call, boolean takesBatch, List<ClassicConsumer> consumers) {
        if (takesBatch && call.getArguments()[0] instanceof List<?> messages) {
            return ofOwnListener(
                    call,
                    messages.stream()
                            .filter(MessageExt.class::isInstance)
                            .map(MessageExt.class::cast)
                            .toList(),
                    consumers);
        }
        for (ClassicConsumer consumer : consumers) {
            ConsumeMessageContext consuming = consumer.consuming();
            if (consuming != null) {
                return new ClassicCall(consuming.getMsgList(), null, consumer, consumer.fetchedFrom(consuming.getMq()));
            }
        }
        return new ClassicCall(List.of(), null, null, null);
    }

    private static ClassicCall ofOwnListener(
            ProxyMethodInvocation call, List<MessageExt> messages, List<ClassicConsumer> consumers) {
        Object argument = call.getArguments()[1];
        ConsumeConcurrentlyContext context = argument instanceof ConsumeConcurrentlyContext given ? given : null;
        MessageQueue source = argument instanceof ConsumeOrderlyContext orderly
                ? orderly.getMessageQueue()
                : context == null ? null : context.getMessageQueue();
        if (source != null) {
            List<ClassicConsumer> callers = consumers.stream()
                    .filter(consumer -> consumer.calls(call.getProxy()) && consumer.fetchedFrom(source) != null)
                    .toList();
            // If several groups share the listener and the topic, nothing tells which of them is calling.
            if (callers.size() == 1) {
                return new ClassicCall(
                        messages, context, callers.get(0), callers.get(0).fetchedFrom(source));
            }
        }
        return new ClassicCall(messages, context, null, null);
    }
}
