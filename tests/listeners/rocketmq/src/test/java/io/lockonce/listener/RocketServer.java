package io.lockonce.listener;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockonce.test.server.ChildProcess;
import io.lockonce.test.server.Loopback;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyStatus;
import org.apache.rocketmq.client.consumer.listener.MessageListenerConcurrently;
import org.apache.rocketmq.client.exception.MQClientException;
import org.apache.rocketmq.client.producer.DefaultMQProducer;
import org.apache.rocketmq.common.MixAll;
import org.apache.rocketmq.common.consumer.ConsumeFromWhere;
import org.apache.rocketmq.common.message.Message;

/** A running {@link RocketBroker}, with a topic and a consumer group for each name, and what tests ask of it. */
final class RocketServer implements AutoCloseable {
    /** The two starters' beans have the same names, so an application can have only one of them. */
    static final String CLASSIC_STARTER_ONLY =
            "spring.autoconfigure.exclude=org.apache.rocketmq.client.autoconfigure.RocketMQAutoConfiguration";

    static final String GRPC_STARTER_ONLY =
            "spring.autoconfigure.exclude=org.apache.rocketmq.spring.autoconfigure.RocketMQAutoConfiguration";

    final String address;
    final String proxyAddress;

    private final ChildProcess process;
    private final DefaultMQProducer producer = new DefaultMQProducer("tests");
    private final DefaultMQPushConsumer deadLetterReader;
    private final Map<String, List<String>> sent = new ConcurrentHashMap<>();
    private final Map<String, List<String>> dead = new ConcurrentHashMap<>();

    RocketServer(Path directory, boolean withProxy, List<String> names) throws MQClientException {
        String port = String.valueOf(Loopback.freePort());
        String proxyPort = String.valueOf(withProxy ? Loopback.freePort() : 0);
        address = Loopback.HOST + ":" + port;
        proxyAddress = Loopback.HOST + ":" + proxyPort;
        // Version 5's client brings its own copies of the proxy's protocol classes, under the same names.
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> !entry.contains("rocketmq-client-java"))
                .collect(Collectors.joining(File.pathSeparator));
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                classPath,
                RocketBroker.class.getName(),
                port,
                proxyPort,
                directory.toString()));
        command.addAll(names);
        process = ChildProcess.start(command).awaitOutput("ready");
        producer.setNamesrvAddr(address);
        producer.start();
        deadLetterReader = consumer("dead-letters");
        for (String name : names) {
            sent.put(name, new CopyOnWriteArrayList<>());
            dead.put(MixAll.getDLQTopic(name), new CopyOnWriteArrayList<>());
            deadLetterReader.subscribe(MixAll.getDLQTopic(name), "*");
        }
        deadLetterReader.registerMessageListener((MessageListenerConcurrently) (messages, context) -> {
            messages.forEach(message -> dead.get(message.getTopic()).add(new String(message.getBody(), UTF_8)));
            return ConsumeConcurrentlyStatus.CONSUME_SUCCESS;
        });
        deadLetterReader.start();
    }

    /** Returns a consumer that has yet to subscribe and start. */
    DefaultMQPushConsumer consumer(String group) {
        DefaultMQPushConsumer consumer = new DefaultMQPushConsumer(group);
        consumer.setNamesrvAddr(address);
        consumer.setInstanceName(UUID.randomUUID().toString());
        consumer.setConsumeFromWhere(ConsumeFromWhere.CONSUME_FROM_FIRST_OFFSET);
        return consumer;
    }

    void send(String topic, String body) throws Exception {
        sent.get(topic).add(body);
        producer.send(new Message(topic, "", body.split(":", -1)[0], body.getBytes(UTF_8)), 30_000);
    }

    int sent(String topic) {
        return sent.get(topic).size();
    }

    List<String> deadLetters(String group) {
        return dead.get(MixAll.getDLQTopic(group));
    }

    @Override
    public void close() {
        try (ChildProcess broker = process) {
            deadLetterReader.shutdown();
            producer.shutdown();
        }
    }
}
