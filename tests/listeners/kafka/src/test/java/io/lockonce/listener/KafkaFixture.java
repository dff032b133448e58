package io.lockonce.listener;

import static io.lockonce.listener.App.eventually;

import io.lockonce.test.server.KafkaServer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** A broker and a producer. A listener's topic and group have the same name, unless a test says otherwise. */
final class KafkaFixture implements AutoCloseable {
    static final String AS_BYTES = "value.deserializer=org.apache.kafka.common.serialization.ByteArrayDeserializer";

    final KafkaServer server;
    private final KafkaProducer<String, String> producer;

    KafkaFixture(Path directory) {
        server = KafkaServer.start(directory);
        producer = new KafkaProducer<>(
                Map.of("bootstrap.servers", server.address(), "linger.ms", "60000", "delivery.timeout.ms", "120000"),
                new StringSerializer(),
                new StringSerializer());
    }

    static String readAndOverwrite(byte[] body) {
        String text = new String(body, StandardCharsets.UTF_8);
        Arrays.fill(body, (byte) 'x');
        return text;
    }

    App start(String database, List<String> settings, Class<?>... beans) {
        Stream<String> common = Stream.of(
                "spring.kafka.bootstrap-servers=" + server.address(),
                "spring.kafka.consumer.auto-offset-reset=earliest",
                "spring.kafka.consumer.fetch-max-wait=50ms",
                "spring.kafka.consumer.heartbeat-interval=200ms",
                "spring.kafka.listener.poll-timeout=200ms",
                "logging.level.org.springframework.kafka=off");
        return new App(database, Stream.concat(common, settings.stream()).toList(), beans);
    }

    /** Sends records, each written as value or key=value. They are flushed together, and so arrive as one batch. */
    void send(String topic, String... records) {
        for (String record : records) {
            String[] parts = record.split("=");
            producer.send(new ProducerRecord<>(topic, parts[0], parts[parts.length - 1]));
        }
        producer.flush();
    }

    void awaitConsumed(String topic) {
        eventually().until(() -> server.isConsumed(topic, topic));
    }

    @Override
    public void close() {
        producer.close();
        server.close();
    }
}
