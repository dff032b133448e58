package io.lockonce.listener;

import static io.lockonce.listener.App.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.amqp.core.MessageProperties;
import org.springframework.amqp.rabbit.batch.SimpleBatchingStrategy;
import org.springframework.amqp.rabbit.core.BatchingRabbitTemplate;
import org.springframework.scheduling.concurrent.SimpleAsyncTaskScheduler;

/** Adds the cases in which a consumer or a producer puts several messages together. */
abstract class RabbitBatchCases extends RabbitCases {

    RabbitBatchCases(Rabbit rabbit) {
        super(rabbit);
    }

    @ParameterizedTest
    @FieldSource(LISTS + "BATCHES")
    void aBadMessageDoesNotTakeItsBatchWithIt(String queue) throws Exception {
        String first = newOrder() + ":paid";
        String bad = failing(queue);
        String last = newOrder() + ":paid";

        rabbit.send(queue, first, first, bad, last, last);

        assertKept(queue, bad);
        assertDone(queue, first);
        assertDone(queue, last);
    }

    @ParameterizedTest
    @ValueSource(strings = {"header", "batch"})
    void aBadMessageDoesNotTakeThosePackedWithIt(String queue) throws Exception {
        List<String> bodies = List.of(newOrder() + ":paid", failing(queue), newOrder() + ":paid");

        sendPacked(queue, bodies);

        assertKept(queue, bodies.get(1));
        assertDone(queue, bodies.get(0));
        assertDone(queue, bodies.get(2));
    }

    @Test
    void aBadMessageDoesNotTakeThoseAcknowledgedWithIt() throws Exception {
        String good = newOrder() + ":paid";
        String bad = failing("grouped");

        send("grouped", good, bad);

        assertKept("grouped", bad);
        assertDone("grouped", good);
    }

    @ParameterizedTest
    @ValueSource(strings = {"batch", "converted", "whole", "manual-whole"})
    void theUnreadableMessagesOfABatchAreKept(String queue) throws Exception {
        String good = newOrder() + ":paid";
        String last = newOrder() + ":paid";
        String alone = newOrder() + ":paid";

        send(queue, good);
        sendUnreadable(queue, last);
        assertKept(queue, last);
        sendUnreadable(queue, alone);

        assertKept(queue, alone);
        assertDone(queue, good);
    }

    @Test
    void anUnreadableMessageIsKeptOnceThoughItsBatchComesAgain() throws Exception {
        String unreadable = newOrder() + ":paid";
        String good = newOrder() + ":paid";
        app.effects.script("whole", good, tries -> (tries == 1 ? outage(1) : failures(2)).accept(tries));

        sendUnreadable("whole", unreadable);
        send("whole", good);

        assertKept("whole", unreadable);
        assertDone("whole", good);
    }

    @ParameterizedTest
    @ValueSource(strings = {"first", "last", "packed"})
    void anEarlyEventDoesNotMultiplyBesideOneThatIsRequeued(String place) throws Exception {
        String early = newOrder() + ":shipped";
        String failing = newOrder() + ":paid";
        app.effects.script("transitions", failing, failures(2));

        switch (place) {
            case "first" -> send("transitions", early, failing);
            case "last" -> send("transitions", failing, early);
            default -> sendPacked("transitions", List.of(early, failing));
        }

        assertKept("transitions", early);
        assertDone("transitions", failing);
    }

    @Test
    void thePartsOfAPackDoNotMultiplyOnATransactedChannel() throws Exception {
        List<String> early = List.of(newOrder() + ":shipped", newOrder() + ":shipped", newOrder() + ":shipped");

        sendPacked("transacted-early", early);

        for (String body : early) {
            assertKept("transacted-early", body);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"choosy", "manual-choosy"})
    void onlyTheUnreadablePartOfAPackIsKeptUnderALockOnTheWholeBatch(String queue) throws Exception {
        sendPacked(queue, List.of("first", "unreadable", "last"));

        assertKept(queue, "unreadable");
        assertDone(queue, "first");
        assertDone(queue, "last");
    }

    @Test
    void aLaterPartOfAPackIsTriedAgainAsItWasSent() throws Exception {
        app.effects.script("packs", "second", outage(2));
        app.effects.script("packs", "third", outage(1));

        sendPacked(
                "packs",
                Stream.of("first", "second", "third")
                        .map(each -> each.getBytes(UTF_8))
                        .toList());

        eventually().until(() -> app.effects.of("packs").size() >= 3 && messagesIn("packs") == 0);
        assertThat(app.effects.of("packs")).containsExactly("first", "second", "third");
    }

    @Test
    void aPackThatFailsAfterAPartHasCommittedIsKeptWhole() throws Exception {
        app.effects.script("failing-packs", "bad", failures(Integer.MAX_VALUE));

        sendPacked("failing-packs", List.of("good", "bad"));

        eventually().until(() -> !deadLetters("failing-packs").isEmpty() && messagesIn("failing-packs") == 0);
        assertThat(app.effects.of("failing-packs")).containsExactly("good");
        assertThat(rabbit.take("failing-packs.dead-letters").get(0).getProps().getHeaders())
                .containsKey(MessageProperties.SPRING_BATCH_FORMAT);
    }

    private void sendPacked(String queue, List<?> bodies) {
        try (SimpleAsyncTaskScheduler timer = new SimpleAsyncTaskScheduler()) {
            BatchingRabbitTemplate packer = new BatchingRabbitTemplate(
                    connections(), new SimpleBatchingStrategy(bodies.size(), 10_000, 60_000), timer);
            bodies.forEach(body -> packer.convertAndSend(queue, body, message -> {
                message.getMessageProperties().setMessageId(body.toString());
                return message;
            }));
        }
    }
}
