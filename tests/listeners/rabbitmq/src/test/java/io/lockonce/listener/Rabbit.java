package io.lockonce.listener;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.GetResponse;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RabbitServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeoutException;

/** A node, and a client of it that shares nothing with the application. */
final class Rabbit implements AutoCloseable {
    /** Beside the usual user, one who may only read, and one who may also write but declare nothing. */
    private static final String DEFINITIONS = """
            {
              "vhosts": [{"name": "/"}],
              "users": [
                {"name": "guest", "password": "guest", "tags": ""},
                {"name": "reader", "password": "guest", "tags": ""},
                {"name": "writer", "password": "guest", "tags": ""}
              ],
              "permissions": [
                {"user": "guest", "vhost": "/", "read": ".*", "write": ".*", "configure": ".*"},
                {"user": "reader", "vhost": "/", "read": ".*", "write": "^$", "configure": "^$"},
                {"user": "writer", "vhost": "/", "read": ".*", "write": ".*", "configure": "^$"}
              ]
            }
            """;

    private final RabbitServer server;
    private final Map<String, List<GetResponse>> taken = new HashMap<>();
    private final Connection connection;
    final Channel channel;

    Rabbit() throws IOException, TimeoutException {
        Path definitions = Files.writeString(Files.createTempFile("rabbitmq", ".json"), DEFINITIONS);
        definitions.toFile().deleteOnExit();
        server = RabbitServer.start("load_definitions = " + definitions);
        ConnectionFactory factory = new ConnectionFactory();
        factory.setHost(Loopback.HOST);
        factory.setPort(server.port());
        connection = factory.newConnection();
        channel = connection.createChannel();
        channel.confirmSelect();
    }

    /** Returns the settings that connect an application, with these others. */
    List<String> settings(String... others) {
        List<String> all = new ArrayList<>(List.of(others));
        all.add("spring.rabbitmq.addresses=" + Loopback.HOST + ":" + server.port());
        all.add("spring.rabbitmq.listener.simple.receive-timeout=100ms");
        all.add("logging.level.org.springframework.amqp=off");
        return all;
    }

    /** Returns the properties of a text message with an id of its own. */
    static BasicProperties.Builder text() {
        return new BasicProperties.Builder()
                .contentType("text/plain")
                .messageId(UUID.randomUUID().toString());
    }

    void send(String queue, String... bodies) throws Exception {
        for (String body : bodies) {
            send("", queue, text().headers(Map.of("key", body.split(":", -1)[0])), body);
        }
    }

    void send(String exchange, String key, BasicProperties.Builder properties, String body) throws Exception {
        channel.basicPublish(exchange, key, properties.build(), body.getBytes(UTF_8));
        channel.waitForConfirmsOrDie(10_000);
    }

    int messagesIn(String queue) {
        return server.messagesIn(queue);
    }

    /** Returns all that the queue has ever held, which is nothing if it does not exist. */
    List<GetResponse> take(String queue) throws IOException {
        List<GetResponse> all = taken.computeIfAbsent(queue, name -> new ArrayList<>());
        Channel reader = connection.createChannel();
        try {
            for (GetResponse next; (next = reader.basicGet(queue, true)) != null; ) {
                all.add(next);
            }
        } catch (IOException e) {
            if (!String.valueOf(e.getCause()).contains("NOT_FOUND")) {
                throw e;
            }
        } finally {
            reader.abort();
        }
        return all;
    }

    List<String> bodiesIn(String queue) throws IOException {
        return take(queue).stream()
                .map(each -> new String(each.getBody(), UTF_8))
                .toList();
    }

    @Override
    public void close() {
        connection.abort();
        server.close();
    }
}
