package io.lockonce.listener.faults;

import io.lockonce.test.server.KafkaServer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;

/** The broker's side for Spring Kafka and for Spring Cloud Stream. Each topic is read by the group of its name. */
public abstract class KafkaUnderTest implements BrokerUnderTest {
    /** The shortest session that a broker allows, so that it soon gives away a killed consumer's partitions. */
    protected static final List<String> SESSION = List.of("session.timeout.ms=6000", "heartbeat.interval.ms=1000");

    private static final List<String> DEAD =
            DESTINATIONS.stream().map(topic -> topic + "-dlt").toList();

    protected final String address;
    private final Admin admin;
    private final KafkaProducer<String, String> producer;

    protected KafkaUnderTest(Path directory) throws Exception {
        address = KafkaServer.start(directory).address();
        Map<String, Object> client = Map.of("bootstrap.servers", address);
        admin = Admin.create(client);
        admin.createTopics(Stream.concat(DESTINATIONS.stream(), DEAD.stream())
                        .map(topic -> new NewTopic(topic, CONCURRENCY, (short) 1))
                        .toList())
                .all()
                .get();
        producer = new KafkaProducer<>(client, new StringSerializer(), new StringSerializer());
    }

    /** An order's notices share a partition. Payments take the partitions in turn, so that their copies can race. */
    @Override
    public void send(String topic, List<Event> messages) throws Exception {
        List<Future<?>> receipts = new ArrayList<>();
        for (Event event : messages) {
            Integer partition = topic.equals(NOTICES) ? null : Integer.valueOf(receipts.size() % CONCURRENCY);
            receipts.add(producer.send(new ProducerRecord<>(topic, partition, event.id(), event.json())));
        }
        for (Future<?> receipt : receipts) {
            receipt.get();
        }
    }

    @Override
    public long remaining() throws Exception {
        long committed = 0;
        for (String group : DESTINATIONS) {
            committed += admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata().get().values().stream()
                    .mapToLong(OffsetAndMetadata::offset)
                    .sum();
        }
        return written(DESTINATIONS) - committed;
    }

    @Override
    public long deadLetters() throws Exception {
        return written(DEAD);
    }

    private long written(List<String> topics) throws Exception {
        Map<TopicPartition, OffsetSpec> ends = topics.stream()
                .flatMap(topic -> IntStream.range(0, CONCURRENCY).mapToObj(i -> new TopicPartition(topic, i)))
                .collect(Collectors.toMap(partition -> partition, partition -> OffsetSpec.latest()));
        return admin.listOffsets(ends).all().get().values().stream()
                .mapToLong(end -> end.offset())
                .sum();
    }
}
