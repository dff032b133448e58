package io.lockonce.listener;

import static io.lockonce.listener.ListenerContract.KEY;
import static io.lockonce.listener.ListenerContract.VALUE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.springframework.amqp.support.AmqpHeaders.CONSUMER_QUEUE;
import static org.springframework.amqp.support.AmqpHeaders.CONSUMER_TAG;
import static org.springframework.amqp.support.AmqpHeaders.DELIVERY_TAG;
import static org.springframework.amqp.support.AmqpHeaders.MESSAGE_ID;
import static org.springframework.amqp.support.AmqpHeaders.RECEIVED_ROUTING_KEY;

import com.rabbitmq.client.Channel;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.listener.App.Effects;
import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.lock.spring.OnTimeout;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.MessageListener;
import org.springframework.amqp.core.MessageProperties;
import org.springframework.amqp.rabbit.annotation.RabbitHandler;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.config.DirectRabbitListenerContainerFactory;
import org.springframework.amqp.rabbit.config.RetryInterceptorBuilder;
import org.springframework.amqp.rabbit.config.SimpleRabbitListenerContainerFactory;
import org.springframework.amqp.rabbit.connection.ChannelProxy;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.amqp.rabbit.listener.SimpleMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.api.RabbitListenerErrorHandler;
import org.springframework.amqp.rabbit.retry.MessageRecoverer;
import org.springframework.amqp.rabbit.retry.RejectAndDontRequeueRecoverer;
import org.springframework.amqp.rabbit.retry.RepublishMessageRecoverer;
import org.springframework.amqp.support.converter.MessageConversionException;
import org.springframework.amqp.support.converter.SimpleMessageConverter;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.messaging.handler.annotation.Headers;
import org.springframework.messaging.handler.annotation.SendTo;
import org.springframework.transaction.annotation.Transactional;

/** Listeners in each form, on queues that have no dead-letter exchange. A listener has its queue's name. */
@Import({RabbitListeners.Factories.class, RabbitListeners.Handlers.class, RabbitListeners.Plain.class})
@Transactional
class RabbitListeners {
    static final String SEAL = "sealed ";
    static final List<String> FORMS =
            List.of("messaging", "raw", "header", "everything", "handler", "bean", "direct", "manual");
    static final List<String> DROPPING = List.of("retry", "stateful", "swallowing");
    static final List<String> BATCHES = List.of("batch", "manual-batch");
    static final List<String> EARLY = List.of("early", "manual-early", "transacted-early", "transacted-manual-early");
    static final List<String> OTHERS = List.of(
            "requeuing",
            "republishing",
            "reply",
            "busy",
            "transacted",
            "late",
            "unannotated",
            "replies",
            "out",
            "own",
            "keyed",
            "sealed",
            "alone",
            "starting",
            "logging",
            "recovering",
            "skipping",
            "fallback",
            "narrow",
            "primitive",
            "primitive-replies",
            "narrow-kept.dead-letters");

    @Autowired
    Effects effects;

    private volatile Callable<Long> later = () -> 0L;

    static String text(Message message) {
        return new String(message.getBody(), UTF_8);
    }

    @RabbitListener(queues = "messaging")
    @Idempotent(name = "messaging", key = "#message.payload.split(':')[0]")
    void messaging(org.springframework.messaging.Message<String> message) {
        effects.work("messaging", message.getPayload());
    }

    @RabbitListener(queues = "raw")
    @Idempotent(name = "raw", key = "new String(#message.body).split(':')[0]")
    void raw(Message message) {
        effects.work("raw", text(message));
    }

    @RabbitListener(queues = "header")
    @Idempotent(name = "header", key = KEY)
    void header(String body, @Header(MESSAGE_ID) String id) {
        effects.work("header", body);
    }

    @RabbitListener(queues = "keyed")
    @Idempotent(name = "keyed", key = "#key")
    void keyed(String body, @Header("key") String key) {
        effects.work("keyed", body);
    }

    @RabbitListener(queues = "everything")
    @Idempotent(name = "everything", key = KEY)
    void everything(String body, Message raw, MessageProperties more, Channel channel, @Headers Map<String, ?> all) {
        effects.work("everything", body);
    }

    @RabbitListener(queues = "direct", containerFactory = "direct")
    @Idempotent(name = "direct", key = KEY)
    void direct(String body, @Header(MESSAGE_ID) String id) {
        effects.work("direct", body);
    }

    @RabbitListener(queues = "manual", ackMode = "MANUAL")
    @Idempotent(name = "manual", key = KEY)
    void manual(String body, Channel channel, @Header(DELIVERY_TAG) long tag) throws IOException {
        if (body.endsWith("nack") && effects.tries("manual", body) == 0) {
            channel.basicNack(tag, false, true);
        } else if (body.endsWith("reject")) {
            channel.basicReject(tag, false);
        } else {
            channel.basicAck(tag, false);
        }
        effects.work("manual", body);
    }

    @RabbitListener(queues = "requeuing", containerFactory = "defaults")
    @Idempotent(name = "requeuing", key = KEY)
    void requeuing(String body, @Header(CONSUMER_TAG) String consumer) {
        effects.add("consumer", consumer);
        effects.work("requeuing", body);
    }

    @RabbitListener(queues = "retry", containerFactory = "retry")
    @Idempotent(name = "retry", key = KEY)
    void retry(String body) {
        effects.work("retry", body);
    }

    @RabbitListener(queues = "stateful", containerFactory = "stateful")
    @Idempotent(name = "stateful", key = KEY)
    void stateful(String body) {
        effects.work("stateful", body);
    }

    @RabbitListener(queues = "republishing", containerFactory = "republishing")
    @Idempotent(name = "republishing", key = KEY)
    void republishing(String body) {
        effects.work("republishing", body);
    }

    @RabbitListener(queues = "primitive", containerFactory = "republishing")
    @SendTo("primitive-replies")
    @Idempotent(name = "primitive", key = KEY)
    int primitive(String body) {
        effects.work("primitive", body);
        return 1;
    }

    @RabbitListener(queues = "swallowing", errorHandler = "swallow", ackMode = "MANUAL")
    @Idempotent(name = "swallowing", key = KEY)
    void swallowing(String body, Channel channel, @Header(DELIVERY_TAG) long tag) throws IOException {
        effects.work("swallowing", body);
        channel.basicAck(tag, false);
    }

    @RabbitListener(queues = "logging", errorHandler = "swallow")
    @RabbitListener(queues = "recovering", containerFactory = "recovering")
    @Idempotent(name = "logging", key = KEY)
    void logging(String body) {}

    @RabbitListener(queues = "skipping", ackMode = "MANUAL")
    @DistributedLock(name = "taken", key = KEY, onTimeout = OnTimeout.SKIP)
    void skipping(String body) {}

    @RabbitListener(queues = "fallback", ackMode = "MANUAL")
    @DistributedLock(name = "taken", key = KEY, onTimeout = OnTimeout.FALLBACK, fallback = "instead")
    void withFallback(String body, Channel channel, @Header(DELIVERY_TAG) long tag) {}

    void instead(String body, Channel channel, long tag) throws IOException {
        if (effects.add("fallback", body) == 1 && body.endsWith(":nack")) {
            channel.basicNack(tag, false, true);
        } else if (body.endsWith(":ack")) {
            channel.basicAck(tag, false);
        } else if (body.endsWith(":later")) {
            // The reply to the second call shows that RabbitMQ has not closed the channel for the first.
            Channel real = ((ChannelProxy) channel).getTargetChannel();
            later = () -> {
                channel.basicAck(tag, false);
                return real.messageCount("fallback");
            };
        }
    }

    Callable<Long> leftForLater() {
        return later;
    }

    @RabbitListener(queues = "batch", containerFactory = "batches")
    @Idempotent(name = "batch", key = "#bodies[0].split(':')[0]")
    void batch(List<String> bodies) {
        bodies.forEach(body -> effects.work("batch", body));
    }

    @RabbitListener(queues = "manual-batch", containerFactory = "batches", ackMode = "MANUAL")
    @Idempotent(name = "manual-batch", key = "new String(#messages[0].body).split(':')[0]")
    void manualBatch(List<Message> messages, Channel channel) throws IOException {
        messages.forEach(message -> effects.work("manual-batch", text(message)));
        channel.basicAck(
                messages.get(messages.size() - 1).getMessageProperties().getDeliveryTag(), true);
    }

    @RabbitListener(queues = "early", containerFactory = "defaults")
    @IdempotentTransition(machine = "order", id = KEY, to = VALUE)
    void early(String body, @Header(RECEIVED_ROUTING_KEY) String key) {
        effects.work("early", body);
        effects.add("routing key", key);
    }

    @RabbitListener(queues = "transacted-early", containerFactory = "transacted")
    @RabbitListener(queues = "sealed", containerFactory = "unsealing")
    @RabbitListener(queues = "stream", containerFactory = "defaults")
    @IdempotentTransition(machine = "order", id = KEY, to = VALUE)
    void otherEarly(String body, @Header(CONSUMER_QUEUE) String queue) {
        effects.work(queue, body);
    }

    @RabbitListener(queues = "manual-early", containerFactory = "direct", ackMode = "MANUAL")
    @RabbitListener(queues = "transacted-manual-early", containerFactory = "transacted", ackMode = "MANUAL")
    @IdempotentTransition(machine = "order", id = KEY, to = VALUE)
    void manualEarly(String body, Channel channel, MessageProperties properties) throws IOException {
        effects.work(properties.getConsumerQueue(), body);
        channel.basicAck(properties.getDeliveryTag(), false);
    }

    @RabbitListener(queues = "reply")
    @Idempotent(name = "reply", key = KEY)
    String reply(String body) {
        return "receipt " + effects.add("reply", body);
    }

    @RabbitListener(group = "busyGroup", queues = "busy", errorHandler = "swallow", containerFactory = "retry")
    @DistributedLock(name = "busy", key = KEY)
    void busy(String body) {
        effects.work("busy", body);
    }

    @RabbitListener(queues = "transacted", containerFactory = "transacted")
    @Idempotent(name = "transacted", key = KEY)
    void transacted(String body, Channel channel) throws IOException {
        channel.basicPublish("", "out", null, body.getBytes(UTF_8));
        effects.work("transacted", body);
    }

    @RabbitListener(queues = "unannotated")
    void unannotated(String body) {
        effects.work("unannotated", body);
    }

    @RabbitListener(queues = "handler", errorHandler = "swallow")
    static class Handlers {
        @Autowired
        Effects effects;

        @RabbitHandler
        @Idempotent(name = "handler", key = KEY)
        void text(String body, @Header(MESSAGE_ID) String id) {
            effects.work("handler", body);
        }

        @RabbitHandler
        void bytes(byte[] body) {
            effects.work("handler", new String(body, UTF_8));
        }
    }

    static class Plain implements MessageListener {
        @Autowired
        Effects effects;

        @Override
        @Idempotent(name = "bean", key = "new String(#message.body).split(':')[0]")
        public void onMessage(Message message) {
            effects.work(message.getMessageProperties().getConsumerQueue(), text(message));
        }
    }

    static class Factories {
        @Autowired
        ConnectionFactory connections;

        private SimpleRabbitListenerContainerFactory factory(Consumer<SimpleRabbitListenerContainerFactory> settings) {
            SimpleRabbitListenerContainerFactory factory = new SimpleRabbitListenerContainerFactory();
            factory.setConnectionFactory(connections);
            factory.setReceiveTimeout(100L);
            settings.accept(factory);
            return factory;
        }

        private SimpleRabbitListenerContainerFactory retrying(
                RetryInterceptorBuilder<?, ?> retry, MessageRecoverer last) {
            retry.backOffOptions(1, 2, 2);
            retry.recoverer(last);
            return factory(each -> each.setAdviceChain(retry.build()));
        }

        @Bean
        SimpleRabbitListenerContainerFactory defaults() {
            return factory(each -> each.setPrefetchCount(1));
        }

        @Bean
        SimpleRabbitListenerContainerFactory retry() {
            return retrying(RetryInterceptorBuilder.stateless(), new RejectAndDontRequeueRecoverer());
        }

        @Bean
        SimpleRabbitListenerContainerFactory stateful() {
            return retrying(RetryInterceptorBuilder.stateful(), new RejectAndDontRequeueRecoverer());
        }

        @Bean
        SimpleRabbitListenerContainerFactory republishing(RabbitTemplate template) {
            return retrying(RetryInterceptorBuilder.stateless(), new RepublishMessageRecoverer(template, "", "own"));
        }

        @Bean
        SimpleRabbitListenerContainerFactory recovering() {
            return retrying(RetryInterceptorBuilder.stateless(), (message, cause) -> {});
        }

        @Bean
        SimpleRabbitListenerContainerFactory transacted() {
            return factory(each -> {
                each.setChannelTransacted(true);
                each.setDefaultRequeueRejected(false);
                each.setPrefetchCount(1);
                each.setBatchSize(2);
            });
        }

        /** Like decryption, this works only once on a message. */
        @Bean
        SimpleRabbitListenerContainerFactory unsealing() {
            return factory(each -> {
                each.setPrefetchCount(1);
                each.setAfterReceivePostProcessors(message -> new Message(
                        text(message).substring(SEAL.length()).getBytes(UTF_8), message.getMessageProperties()));
            });
        }

        @Bean
        SimpleRabbitListenerContainerFactory batches() {
            return factory(each -> {
                each.setConsumerBatchEnabled(true);
                each.setBatchListener(true);
                each.setBatchSize(5);
                each.setReceiveTimeout(500L);
                each.setDefaultRequeueRejected(false);
            });
        }

        @Bean
        SimpleRabbitListenerContainerFactory requeuingBatches() {
            return factory(each -> {
                each.setConsumerBatchEnabled(true);
                each.setBatchListener(true);
                each.setBatchSize(2);
                each.setReceiveTimeout(300L);
            });
        }

        @Bean
        SimpleRabbitListenerContainerFactory choosyBatches() {
            return factory(each -> {
                each.setConsumerBatchEnabled(true);
                each.setBatchListener(true);
                each.setMessageConverter(new SimpleMessageConverter() {
                    @Override
                    public Object fromMessage(Message message) {
                        if (text(message).equals("unreadable")) {
                            throw new MessageConversionException("it is not readable");
                        }
                        return text(message);
                    }
                });
            });
        }

        /** The listener takes one message at a time, and the container acknowledges several together. */
        @Bean
        SimpleRabbitListenerContainerFactory grouping() {
            return factory(each -> {
                each.setBatchSize(3);
                each.setReceiveTimeout(500L);
                each.setDefaultRequeueRejected(false);
            });
        }

        /** With no consumer batching, it is the listener's adapter that unpacks what a producer has packed. */
        @Bean
        SimpleRabbitListenerContainerFactory packs() {
            return factory(each -> each.setBatchListener(true));
        }

        @Bean
        DirectRabbitListenerContainerFactory direct() {
            DirectRabbitListenerContainerFactory factory = new DirectRabbitListenerContainerFactory();
            factory.setConnectionFactory(connections);
            factory.setDefaultRequeueRejected(false);
            return factory;
        }

        @Bean
        SimpleMessageListenerContainer container(Plain listener) {
            SimpleMessageListenerContainer container = new SimpleMessageListenerContainer(connections);
            container.setQueueNames("bean");
            container.setMessageListener(listener);
            container.setDefaultRequeueRejected(false);
            container.setReceiveTimeout(100);
            return container;
        }

        @Bean
        RabbitListenerErrorHandler swallow() {
            // Not a lambda, since the method's signature differs on Boot 3.5.
            return ProxyFactory.getProxy(RabbitListenerErrorHandler.class, (MethodInterceptor) call -> null);
        }
    }
}
