package io.lockonce.support.messaging.stream;

import io.lockonce.support.messaging.EarlyRetry;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;
import org.springframework.integration.IntegrationMessageHeaderAccessor;
import org.springframework.integration.StaticMessageHeaderAccessor;
import org.springframework.integration.kafka.inbound.KafkaMessageDrivenChannelAdapter;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.messaging.Message;

/** Copies a record to the end of its own partition, with the producer that the binding has for its dead letters. */
final class RetryTopicCopies implements EarlyCopies {

    private final KafkaTemplate<Object, Object> template;

    @SuppressWarnings("unchecked") // Its serializers are those for the binding's records.
    RetryTopicCopies(Object endpoint, ProducerFactory<?, ?> producers) {
        ((KafkaMessageDrivenChannelAdapter<?, ?>) endpoint).setBindSourceRecord(true);
        template = new KafkaTemplate<>((ProducerFactory<Object, Object>) producers);
    }

    @Override
    public EarlyRetry progressOf(Message<?> message) {
        Headers headers = recordOf(message).headers();
        return EarlyRetry.from(name -> numberOf(headers.lastHeader(name)));
    }

    private static @Nullable Long numberOf(@Nullable Header header) {
        byte[] bytes = header == null ? null : header.value();
        return bytes != null && bytes.length == Long.BYTES
                ? ByteBuffer.wrap(bytes).getLong()
                : null;
    }

    @Override
    public void restore(Message<?> message, Map<String, Object> headers) {
        EarlyRetry.from(headers::remove);
        headers.remove(IntegrationMessageHeaderAccessor.SOURCE_DATA);
    }

    @Override
    public void send(Message<?> message, Map<String, Long> progress) throws ExecutionException, InterruptedException {
        ConsumerRecord<?, ?> record = recordOf(message);
        Headers headers = new RecordHeaders(record.headers().toArray());
        progress.forEach((name, number) -> headers.remove(name)
                .add(name, ByteBuffer.allocate(Long.BYTES).putLong(number).array()));
        template.send(new ProducerRecord<>(record.topic(), record.partition(), record.key(), record.value(), headers))
                .get();
    }

    private static ConsumerRecord<?, ?> recordOf(Message<?> message) {
        return Objects.requireNonNull(StaticMessageHeaderAccessor.getSourceData(message));
    }
}
