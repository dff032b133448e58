package io.lockonce.test.server;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;

/** One Kafka broker in this JVM, on loopback ports. It needs {@code org.apache.kafka:kafka_2.13} on the class path. */
public final class KafkaServer implements AutoCloseable {
    private static final String SETTINGS = """
            process.roles=broker,controller
            node.id=1
            listeners=PLAINTEXT://%1$s,CONTROLLER://%2$s
            controller.listener.names=CONTROLLER
            controller.quorum.voters=1@%2$s
            log.dirs=%3$s
            log.cleaner.enable=false
            controlled.shutdown.enable=false
            group.initial.rebalance.delay.ms=0
            offsets.topic.num.partitions=1
            offsets.topic.replication.factor=1
            transaction.state.log.num.partitions=1
            transaction.state.log.replication.factor=1
            transaction.state.log.min.isr=1
            """;

    private final String address = Loopback.HOST + ":" + Loopback.freePort();
    private final KafkaRaftServer server;
    private final Admin admin;

    private KafkaServer(Path directory) throws IOException {
        String controller = Loopback.HOST + ":" + Loopback.freePort();
        Path file = Files.writeString(
                directory.resolve("server.properties"),
                SETTINGS.formatted(address, controller, directory.resolve("log")));
        StorageTool.execute(
                new String[] {"format", "--cluster-id=" + Uuid.randomUuid(), "--config=" + file},
                new PrintStream(OutputStream.nullOutputStream()));
        server = new KafkaRaftServer(KafkaConfig.fromProps(Utils.loadProps(file.toString())), Time.SYSTEM);
        server.startup();
        admin = Admin.create(Map.of("bootstrap.servers", address));
    }

    /** Starts a broker that keeps its data in this empty directory, and creates topics on demand. */
    public static KafkaServer start(Path directory) {
        return Io.unchecked(() -> new KafkaServer(directory));
    }

    /** Returns the value for {@code bootstrap.servers}. */
    public String address() {
        return address;
    }

    /** Returns how many records have been written to the topic's first partition. */
    public long written(String topic) {
        TopicPartition first = new TopicPartition(topic, 0);
        return join(admin.listOffsets(Map.of(first, OffsetSpec.latest())).partitionResult(first))
                .offset();
    }

    /** Returns the offset that the group has committed in the topic's first partition, or 0. */
    public long committed(String topic, String group) {
        OffsetAndMetadata next = join(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
                .get(new TopicPartition(topic, 0));
        return next == null ? 0 : next.offset();
    }

    /** Tells whether the group has committed all of the topic's first partition. */
    public boolean isConsumed(String topic, String group) {
        // In this order: a listener may write to its own topic before it commits.
        return committed(topic, group) == written(topic);
    }

    private static <T> T join(KafkaFuture<T> answer) {
        return answer.toCompletionStage().toCompletableFuture().join();
    }

    @Override
    public void close() {
        admin.close();
        server.shutdown();
        server.awaitShutdown();
    }
}
