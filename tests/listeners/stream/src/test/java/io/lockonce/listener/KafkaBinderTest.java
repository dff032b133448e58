package io.lockonce.listener;

import static io.lockonce.listener.App.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.EarlyTransitionException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.test.server.KafkaServer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.support.serializer.ErrorHandlingDeserializer;
import org.springframework.messaging.support.ErrorMessage;
import org.springframework.stereotype.Component;
import org.springframework.util.Assert;

/** Each function reads the topic of its name, in the group of its name. */
class KafkaBinderTest extends ListenerContract {
    private static final String BINDINGS = "spring.cloud.stream.bindings.";
    private static final String KAFKA = "spring.cloud.stream.kafka.";

    @TempDir
    static Path directory;

    private KafkaServer kafka;
    private KafkaProducer<String, String> producer;
    private KafkaConsumer<String, String> reader;

    @Override
    App start(String database, List<String> settings) {
        kafka = KafkaServer.start(directory);
        Map<String, Object> client = Map.of("bootstrap.servers", kafka.address());
        producer = new KafkaProducer<>(client, new StringSerializer(), new StringSerializer());
        reader = new KafkaConsumer<>(
                Map.of("bootstrap.servers", kafka.address(), "fetch.max.wait.ms", 10),
                new StringDeserializer(),
                new StringDeserializer());
        List<String> all = bind("idempotent;transition;locked;bare;envelope;headers;receipt;batch;plain;"
                + "changing;decoded;payment;payments");
        all.addAll(settings);
        all.addAll(deadLettersOf(IDEMPOTENT, "idempotent-dead"));
        all.addAll(deadLettersOf(LOCKED, "locked-dead"));
        all.addAll(deadLettersOf(TRANSITION, "transition-dead"));
        all.add("lockonce.listener.stream.early-attempts=8");
        all.add(BINDINGS + "receipt-out-0.destination=receipts");
        all.add(BINDINGS + "batch-in-0.consumer.batch-mode=true");
        all.add(BINDINGS + "payments-in-0.consumer.batch-mode=true");
        all.add(BINDINGS + "changing-in-0.content-type=application/octet-stream");
        all.addAll(deadLettersOf("changing", "changing-dead"));
        all.addAll(deadLettersOf("decoded", "decoded-dead"));
        all.add(BINDINGS + "decoded-in-0.consumer.use-native-decoding=true");
        String decoding = KAFKA + "bindings.decoded-in-0.consumer.configuration.";
        all.add(decoding + "value.deserializer=" + ErrorHandlingDeserializer.class.getName());
        all.add(decoding + "spring.deserializer.value.delegate.class=" + StreamFunctions.Decoder.class.getName());
        return new App(
                database,
                all,
                StreamFunctions.Changing.class,
                StreamFunctions.Decoded.class,
                StreamFunctions.LockedPayment.class,
                StreamFunctions.LockedPayments.class,
                StreamFunctions.Once.class,
                StreamFunctions.Transition.class,
                StreamFunctions.Locked.class,
                StreamFunctions.Bare.class,
                StreamFunctions.Envelope.class,
                StreamFunctions.Declared.class,
                StreamFunctions.Receipt.class,
                StreamFunctions.LockedBatch.class,
                StreamFunctions.Unbound.class,
                StreamFunctions.Plain.class);
    }

    private List<String> bind(String functions) {
        List<String> settings = new ArrayList<>(List.of(
                "spring.cloud.function.definition=" + functions,
                "spring.cloud.stream.default-binder=kafka",
                "spring.main.web-application-type=none",
                "spring.cloud.stream.default.consumer.back-off-initial-interval=10",
                "lockonce.lock.backend=local",
                KAFKA + "binder.brokers=" + kafka.address(),
                KAFKA + "binder.consumer-properties.fetch.max.wait.ms=100",
                "logging.level.org.springframework.kafka=off",
                "logging.level.org.springframework.integration=off"));
        for (String function : functions.split(";", -1)) {
            settings.add(BINDINGS + function + "-in-0.destination=" + function);
            settings.add(BINDINGS + function + "-in-0.group=" + function);
        }
        return settings;
    }

    private static List<String> deadLettersOf(String function, String topic) {
        String consumer = KAFKA + "bindings." + function + "-in-0.consumer.";
        return List.of(consumer + "enable-dlq=true", consumer + "dlq-name=" + topic);
    }

    @Override
    void stop() {
        producer.close();
        reader.close();
        kafka.close();
    }

    @Override
    void send(String topic, String body) throws ExecutionException, InterruptedException {
        producer.send(new ProducerRecord<>(topic, body)).get();
    }

    @Override
    List<String> deadLetters(String listener) {
        return read(listener + "-dead");
    }

    private List<String> read(String topic) {
        List<TopicPartition> partition = List.of(new TopicPartition(topic, 0));
        reader.assign(partition);
        reader.seekToBeginning(partition);
        long end = kafka.written(topic);
        List<String> bodies = new ArrayList<>();
        while (bodies.size() < end) {
            reader.poll(Duration.ofMillis(50)).forEach(record -> bodies.add(record.value()));
        }
        return bodies;
    }

    @Override
    boolean isSettled(String listener) {
        return kafka.isConsumed(listener, listener);
    }

    @Override
    void callIdempotentListener(String body) {
        app.context.getBean(StreamFunctions.Once.class).accept(body);
    }

    @Test
    void anEarlyEventThatADeserializerHasMadeWaitsToo() throws Exception {
        List<String> settings = bind("decodedTransition");
        settings.addAll(deadLettersOf("decodedTransition", "decodedTransition-dead"));
        settings.add(BINDINGS + "decodedTransition-in-0.consumer.use-native-decoding=true");
        settings.add(KAFKA + "bindings.decodedTransition-in-0.consumer.configuration.value.deserializer="
                + StreamFunctions.Decoder.class.getName());
        try (App own = new App(App.inMemory(), settings, StreamFunctions.DecodedTransition.class)) {
            own.effects.jdbc.update("INSERT INTO orders (id, status) VALUES ('1', 'created')");

            send("decodedTransition", "ship");
            send("decodedTransition", "paid");

            eventually().until(() -> isSettled("decodedTransition"));
            assertThat(own.effects.of("decoded")).containsExactly("paid", "ship");
        }
    }

    @Test
    void noCopyIsSentToATopicThatOtherGroupsMayRead() throws Exception {
        String body = newOrder() + ":shipped";

        send(TRANSITION, body);

        assertBecomesADeadLetter(TRANSITION, body);
        assertThat(read(TRANSITION)).containsOnlyOnce(body);
    }

    @ParameterizedTest
    @ValueSource(strings = {"envelope", "headers"})
    void headersAreNoPartOfThePayload(String function) throws Exception {
        send(function, "{\"id\":\"a\",\"amount\":5}");
        send(function, "{\"id\":\"a\",\"amount\":5}");
        send(function, "{\"id\":\"b\",\"amount\":5}");

        eventually().until(() -> isSettled(function));
        assertThat(app.effects.of(function)).containsExactly("a", "b");
        assertThat(app.effects.tries(function, "a")).isOne();
    }

    @Test
    void aDuplicateSendsTheFunctionsFirstResultAgain() throws Exception {
        send("receipt", "{\"id\":\"a\",\"amount\":5}");
        send("receipt", "{\"id\":\"a\",\"amount\":5}");

        eventually().untilAsserted(() -> assertThat(read("receipts")).containsExactly("receipt 1", "receipt 1"));
    }

    @Test
    void aFailedMessageIsHeldIfItsBindingWouldDropIt() throws Exception {
        app.effects.script("bare", "held:1", tries -> Assert.state(tries > DELIVERIES, "not yet"));

        send("bare", "held:1");

        eventually().until(() -> isSettled("bare"));
        assertThat(app.effects.of("bare")).containsOnlyOnce("held:1");
    }

    @Test
    void aMessageIsKeptUntilKafkaTakesItsDeadLetter() throws Exception {
        List<String> functions = List.of(LOCKED, "bare", "batch");
        List<String> settings = bind(String.join(";", functions));
        for (String function : functions) {
            settings.add(BINDINGS + function + "-in-0.destination=refused");
            settings.add(BINDINGS + function + "-in-0.group=refused-" + function);
            settings.addAll(deadLettersOf(function, "refused-dead"));
        }
        settings.add(BINDINGS + "bare-in-0.consumer.max-attempts=1");
        settings.add(BINDINGS + "batch-in-0.consumer.batch-mode=true");
        settings.add("logging.level.org.springframework.cloud.stream.binder.kafka=off");
        Class<?>[] beans = {StreamFunctions.Locked.class, StreamFunctions.Bare.class, StreamFunctions.LockedBatch.class
        };
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", kafka.address()))) {
            NewTopic tooSmall = new NewTopic("refused-dead", 1, (short) 1).configs(Map.of("max.message.bytes", "99"));
            admin.createTopics(List.of(tooSmall)).all().get();
            try (App other = new App(App.inMemory(), settings, beans)) {
                functions.forEach(each -> other.effects.script(each, "a:1", tries -> Assert.state(false, "it fails")));
                send("refused", "a:1");
                for (String function : functions) {
                    eventually()
                            .until(() -> other.effects.tries(function, "a:1") > DELIVERIES
                                    || kafka.isConsumed("refused", "refused-" + function));
                    assertThat(kafka.committed("refused", "refused-" + function))
                            .as(function)
                            .isZero();
                }

                AlterConfigOp anySize = new AlterConfigOp(new ConfigEntry("max.message.bytes", ""), OpType.DELETE);
                ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, tooSmall.name());
                admin.incrementalAlterConfigs(Map.of(topic, List.of(anySize)))
                        .all()
                        .get();

                functions.forEach(each -> eventually().until(() -> kafka.isConsumed("refused", "refused-" + each)));
                assertThat(deadLetters("refused")).containsExactly("a:1", "a:1", "a:1");
            }
        }
    }

    @Test
    void aDeserializersObjectIsReadAnewForEachTryAndWhatItCannotReadIsKept() throws Exception {
        app.effects.script("decoded", "good", tries -> {
            if (tries <= DELIVERIES) {
                StreamFunctions.failAsInAnOutage();
            }
        });

        send("decoded", "good");
        eventually().until(() -> isSettled("decoded"));
        assertThat(app.effects.of("decoded")).containsExactly("good");

        send("decoded", "unreadable");
        assertStaysAt(1, "decoded");
        assertThat(deadLetters("decoded")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"payment", "payments"})
    void aMessageThatCannotBeConvertedIsKept(String function) throws Exception {
        send(function, "{\"id\":\"a\",\"amount\":5}");
        eventually().until(() -> isSettled(function));

        send(function, "{unreadable");

        assertStaysAt(1, function);
    }

    private void assertStaysAt(long offset, String function) {
        eventually()
                .during(patience())
                .atMost(patience().plusSeconds(5))
                .until(() -> kafka.committed(function, function) == offset);
    }

    @Test
    void aFunctionWithNoAnnotationIsLeftAlone() throws Exception {
        app.effects.script("plain", "dropped", tries -> Assert.state(false, "it never works"));

        send("plain", "dropped");

        eventually().until(() -> isSettled("plain"));
        assertThat(app.effects.tries("plain", "dropped")).isEqualTo(DELIVERIES);
    }

    @Test
    void aConsumerThatNoBindingCallsIsNoListener() {
        String early = newOrder() + ":shipped";

        assertThatThrownBy(
                        () -> app.context.getBean(StreamFunctions.Unbound.class).accept(early))
                .isInstanceOf(EarlyTransitionException.class);
    }

    @Test
    void aBatchWaitsForItsLock() throws Exception {
        try (LockHandle held = app.context.getBean(LockTemplate.class).acquire(LockRequest.of(LOCKED + ":batch"))) {
            send("batch", "a");
            send("batch", "b");
            eventually().during(patience()).until(() -> kafka.committed("batch", "batch") == 0);
        }

        eventually().until(() -> isSettled("batch"));
        assertThat(app.effects.of("batch")).containsExactly("a", "b");
    }

    @Test
    void aMessageThatWaitsAtShutdownStaysWithTheBroker() throws Exception {
        List<String> settings = bind("locked;bare");
        settings.addAll(deadLettersOf(LOCKED, "closing-dead"));
        for (String function : List.of(LOCKED, "bare")) {
            settings.add(BINDINGS + function + "-in-0.destination=closing");
            settings.add(BINDINGS + function + "-in-0.group=closing-" + function);
        }
        try (App other = new App(App.inMemory(), settings, StreamFunctions.Locked.class, StreamFunctions.Bare.class)) {
            other.effects.script(LOCKED, "a:1", tries -> StreamFunctions.failAsInAnOutage());
            other.effects.script("bare", "a:1", tries -> StreamFunctions.failAsInAnOutage());
            send("closing", "a:1");
            eventually().until(() -> other.effects.tries(LOCKED, "a:1") > 0 && other.effects.tries("bare", "a:1") > 0);
        }

        assertThat(kafka.committed("closing", "closing-locked")).isZero();
        assertThat(kafka.committed("closing", "closing-bare")).isZero();
        assertThat(deadLetters("closing")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "Transition, transition, lockonce.listener.stream.require-dead-letters=true, enable-dlq=true",
        "Transition, transition, " + BINDINGS + "transition-in-0.error-handler-definition=plain, Remove",
        "Transition, functionRouter, spring.cloud.function.routing-expression=headers.type, enable-dlq=true",
        "Once, idempotent, " + BINDINGS + "idempotent-in-0.consumer.batch-mode=true, batch-mode",
        "Once, idempotent, " + KAFKA + "default.consumer.ack-mode=manual, ack-mode",
        "Once, idempotent, " + KAFKA + "binder.transaction.transaction-id-prefix=tx-, Kafka transaction",
        "Reactive, reactive, lockonce.lock.backend=local, reactive function"
    })
    void aBindingThatCouldLoseMessagesFailsStartUp(String type, String function, String setting, String message)
            throws Exception {
        List<String> settings = bind(function);
        settings.add(setting);
        Class<?> bean = Class.forName(StreamFunctions.class.getName() + "$" + type);

        assertThatThrownBy(() -> new App(App.inMemory(), settings, bean).close())
                .hasMessageContaining(message);
    }

    @Test
    void theApplicationCanKeepFailedMessagesInItsOwnWay() throws Exception {
        List<String> settings = bind(TRANSITION);
        settings.add("lockonce.listener.stream.require-dead-letters=false");
        settings.add(BINDINGS + "transition-in-0.destination=own");
        settings.add(BINDINGS + "transition-in-0.group=own");
        settings.add(BINDINGS + "transition-in-0.error-handler-definition=keeper");
        try (App other = new App(App.inMemory(), settings, StreamFunctions.Transition.class, Keeper.class)) {
            send("own", "missing:paid");

            eventually().until(() -> isSettled("own"));
            assertThat(other.context.getBean(Keeper.class).called).isTrue();
        }
    }

    @Component("keeper")
    static class Keeper implements Consumer<ErrorMessage> {
        volatile boolean called;

        @Override
        public void accept(ErrorMessage failure) {
            called = true;
        }
    }
}
