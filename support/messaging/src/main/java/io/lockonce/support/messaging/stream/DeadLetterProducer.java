package io.lockonce.support.messaging.stream;

import io.lockonce.support.messaging.kafka.HoldingErrorHandler;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.Producer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.cloud.stream.binder.kafka.KafkaMessageChannelBinder;
import org.springframework.cloud.stream.binder.kafka.config.ClientFactoryCustomizer;
import org.springframework.integration.StaticMessageHeaderAccessor;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageChannel;
import org.springframework.messaging.support.ChannelInterceptor;

/**
 * Watches the producer of one Kafka binding's dead letters. The binder only logs a send that fails, and the offset
 * would be committed. So, on the binding's error channel, this gives a record back unless Kafka has confirmed its dead
 * letter.
 */
final class DeadLetterProducer implements ClientFactoryCustomizer, ChannelInterceptor {

    private static final Logger log = LoggerFactory.getLogger(DeadLetterProducer.class);

    /** The binding for which a binder has last made a producer factory on this thread. */
    private static final ThreadLocal<@Nullable String> MADE_FOR = new ThreadLocal<>();

    /** The confirmed dead letters of the failure that this thread is sending through the error channel. */
    private static final ThreadLocal<@Nullable AtomicInteger> CONFIRMED = new ThreadLocal<>();

    private final String binding;

    private DeadLetterProducer(String binding) {
        this.binding = binding;
    }

    /** Begins to watch, before the binder binds. */
    static DeadLetterProducer of(Object binder, String binding) {
        DeadLetterProducer watcher = new DeadLetterProducer(binding);
        KafkaMessageChannelBinder kafka = (KafkaMessageChannelBinder) binder;
        // The binder calls one after the other, and tells only the first which binding a producer is for.
        kafka.addProducerConfigCustomizer((settings, name, topic) -> MADE_FOR.set(name));
        kafka.addClientFactoryCustomizer(watcher);
        return watcher;
    }

    @Override
    public void configure(ProducerFactory<?, ?> made) {
        if (binding.equals(MADE_FOR.get())) {
            made.addPostProcessor(this::counting);
        }
    }

    @SuppressWarnings("unchecked") // The proxy never looks into a record.
    private <K, V> Producer<K, V> counting(Producer<K, V> producer) {
        ProxyFactory proxy = new ProxyFactory(Producer.class, (MethodInterceptor) this::count);
        proxy.setTarget(producer);
        return (Producer<K, V>) proxy.getProxy(Producer.class.getClassLoader());
    }

    private @Nullable Object count(MethodInvocation call) throws Throwable {
        AtomicInteger count = CONFIRMED.get();
        @Nullable Object[] arguments = call.getArguments();
        if (count != null && arguments.length == 2 && arguments[1] instanceof Callback binders) {
            arguments[1] = (Callback) (receipt, failure) -> {
                // First, since the binder's callback lets the consumer's thread go on.
                count.addAndGet(failure == null ? 1 : 0);
                binders.onCompletion(receipt, failure);
            };
        }
        return call.proceed();
    }

    @Override
    public Message<?> preSend(Message<?> error, MessageChannel channel) {
        CONFIRMED.set(new AtomicInteger());
        return error;
    }

    @Override
    public void postSend(Message<?> error, MessageChannel channel, boolean sent) {
        AtomicInteger count = CONFIRMED.get();
        Object source = StaticMessageHeaderAccessor.getSourceData(error);
        int records = source instanceof List<?> batch ? batch.size() : 1;
        if (count != null && count.get() < records && error.getPayload() instanceof Throwable failure) {
            log.error(
                    "Kafka has not taken a dead letter of the binding {}, so its record holds up the partition. Check"
                            + " that the dead-letter topic exists, may be written, and has as many partitions.",
                    binding);
            MessageGivenBackException reason = new MessageGivenBackException(failure);
            HoldingErrorHandler.holdFor(reason);
            throw reason;
        }
    }

    @Override
    public void afterSendCompletion(Message<?> error, MessageChannel channel, boolean sent, @Nullable Exception e) {
        CONFIRMED.remove();
    }
}
