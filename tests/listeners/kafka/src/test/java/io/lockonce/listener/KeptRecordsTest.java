package io.lockonce.listener;

import static io.lockonce.listener.App.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.listener.KeptRecordListeners.Factories;
import io.lockonce.listener.KeptRecordListeners.StartedEarly;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.support.SetupException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.transaction.CannotCreateTransactionException;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.util.backoff.FixedBackOff;

/** Set-ups in which Spring Kafka alone would drop a record. */
class KeptRecordsTest {
    private static KafkaFixture kafka;
    private static App app;
    private static App locksOnly;

    @BeforeAll
    static void start(@TempDir Path directory) {
        kafka = new KafkaFixture(directory);
        app = kafka.start(
                App.inMemory(),
                List.of("lockonce.idempotent.kafka.consume-only-groups=transaction,cured"),
                Factories.class,
                KeptRecordListeners.Idempotents.class,
                KeptRecordListeners.Changing.class,
                KeptRecordListeners.Unreadable.class,
                AdaptedByHand.Once.class,
                KeptRecordListeners.Service.class,
                KeptRecordListeners.Plain.class);
        String idempotency = ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                .filter(name -> name.startsWith("io.lockonce.idempotent."))
                .collect(Collectors.joining(","));
        locksOnly = kafka.start(
                App.inMemory(),
                List.of("spring.autoconfigure.exclude=" + idempotency, "lockonce.lock.wait-time=0s"),
                Factories.class,
                KeptRecordListeners.Locked.class,
                AdaptedByHand.class);
    }

    @AfterAll
    static void stop() {
        try (KafkaFixture broker = kafka;
                App first = app;
                App second = locksOnly) {
            // Each is closed, whichever has started.
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"failed", "swallowed", "by-hand", "adapted", "transaction"})
    void aFailedRecordHoldsUpItsPartitionUntilItWorks(String topic) {
        // Spring Kafka drops a record at once for this exception.
        assertKept(app, topic, () -> {
            throw new ClassCastException();
        });
    }

    @Test
    void aRecordThatIsRolledBackIsKept() {
        AtomicBoolean mended = new AtomicBoolean();
        app.effects.script("failed", "undone", tries -> {
            if (!mended.get()) {
                TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
            }
        });

        kafka.send("failed", "undone");
        eventually().until(() -> app.effects.tries("failed", "undone") > 1);
        mended.set(true);

        kafka.awaitConsumed("failed");
        assertThat(app.effects.of("failed")).containsOnlyOnce("undone");
    }

    @Test
    void aReturnedFailureIsKept() {
        kafka.send("returned", "a");

        kafka.awaitConsumed("returned");
        assertThat(app.effects.tries("returned", "a")).isEqualTo(4);
        assertThat(app.effects.of("returned")).containsExactly("a");
    }

    @Test
    void aConflictIsKeptAlsoIfAServiceThrowsIt() {
        List<String> topics = List.of("conflict", "service");
        topics.forEach(topic -> kafka.send(topic, "1=a", "1=b"));

        for (String topic : topics) {
            eventually().until(() -> kafka.server.committed(topic, topic) > 0);
        }
        eventually()
                .during(Duration.ofMillis(1500))
                .until(() -> topics.stream().allMatch(topic -> kafka.server.committed(topic, topic) == 1));
        assertThat(app.effects.tries("service-tries", "b")).isGreaterThan(1);
    }

    @Test
    void retryTopicsWithNoDeadLettersKeepARecordInTheLastOne() {
        app.effects.script("no-dlt", "a", tries -> failIf(tries < 6));

        kafka.send("no-dlt", "a");

        eventually().until(() -> app.effects.of("no-dlt").contains("a"));
        assertThat(kafka.server.written("no-dlt-retry")).isEqualTo(2);
    }

    @Test
    void onlyTheBadRecordOfAFilteredBatchBecomesADeadLetter() {
        app.effects.script("filtered", "bad", tries -> failIf(true));

        kafka.send("filtered", "skip", "skip", "a", "bad", "skip", "b");

        kafka.awaitConsumed("filtered");
        assertThat(app.effects.of("filtered")).containsExactly("a", "b");
        assertThat(kafka.server.written("filtered-dlt")).isOne();
    }

    @Test
    void aFilterThatReordersABatchLosesNoRecord() {
        app.effects.script("reversed", "b", tries -> failIf(tries == 1));

        kafka.send("reversed", "a", "b", "c");

        kafka.awaitConsumed("reversed");
        assertThat(app.effects.of("reversed")).containsExactlyInAnyOrder("a", "b", "c");
    }

    @Test
    void aConsumerThatWaitsStaysInItsGroup() {
        // Unless they were limited, the last pauses would be longer than the consumer may go without polling.
        app.effects.script("impatient", "a", tries -> {
            if (tries <= 7) {
                throw new IdempotencyStoreException("it is down", null);
            }
        });
        kafka.send("impatient", "first");
        kafka.awaitConsumed("impatient");
        Object rebalances = rebalancesOf("impatient");

        kafka.send("impatient", "a");

        kafka.awaitConsumed("impatient");
        assertThat(rebalancesOf("impatient")).isEqualTo(rebalances);
    }

    @Test
    void aContainerThatIsRegisteredAfterStartUpIsPreparedAndChecked() {
        register(KeptRecordListeners.Late.class);
        assertKept(app, "late", () -> {
            throw new ClassCastException();
        });

        assertThatThrownBy(() -> register(KeptRecordListeners.InATransaction.class))
                .rootCause()
                .hasMessageContaining("consume-only-groups");
    }

    @Test
    void aContainerThatIsStartedDuringStartUpDropsNothing() {
        kafka.send("early", "a", "b");

        try (App early = kafka.start(App.inMemory(), List.of(), StartedEarly.class)) {
            for (String group : StartedEarly.GROUPS) {
                assertThat(early.effects.tries(group, "a")).as(group).isEqualTo(3);
            }
        }
    }

    @Test
    void aHandlerThatIsSetAfterStartUpDropsNothing() {
        var container = (AbstractMessageListenerContainer<?, ?>)
                app.context.getBean(KafkaListenerEndpointRegistry.class).getListenerContainer("replaced");
        container.setCommonErrorHandler(new DefaultErrorHandler(new FixedBackOff(0, 0)));
        container.start();

        assertKept(app, "replaced", () -> failIf(true));
    }

    @Test
    void aContainerIsNotRestartedAtShutdown() {
        SlowToStop slow;
        try (App closing = kafka.start(App.inMemory(), List.of(), SlowToStop.class, SlowToStop.Listener.class)) {
            slow = closing.context.getBean(SlowToStop.class);
            slow.container().setCommonErrorHandler(new DefaultErrorHandler());
            slow.container().start();
            eventually().until(slow.consumer::isDone);
        }

        assertThat(slow.consumer.join().isAlive()).isFalse();
        assertThat(slow.ranAfterTheRegistryStopped).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"changed", "changed-batch", "changed-async"})
    void aHeldRecordIsReadAnewAlthoughItsHandlerDoesNotSeek(String topic) {
        app.effects.script(topic, "b", tries -> failIf(tries == 1));

        kafka.send(topic, "a", "b", "c");

        kafka.awaitConsumed(topic);
        assertThat(app.effects.of(topic)).containsExactly("a", "b", "c");
    }

    @Test
    void aRecordThatCannotBeReadIsKeptOnlyForAnAnnotatedListener() {
        List<String> groups = List.of("unconverted", "unconverted-swallowed", "unconverted-adapted", "undeserialized");

        kafka.send("unreadable", "1000", "bad", "2000");

        eventually().until(() -> kafka.server.isConsumed("unreadable", "unconverted-plain"));
        eventually().until(() -> groups.stream().allMatch(group -> app.effects.tries(group, "number") > 0));
        eventually()
                .during(Duration.ofMillis(1500))
                .atMost(Duration.ofSeconds(5))
                .untilAsserted(() -> assertThat(groups)
                        .allSatisfy(group -> assertThat(kafka.server.committed("unreadable", group))
                                .isLessThanOrEqualTo(1)));
    }

    @Test
    void oneRecordBehindAnAdapterDoesNotAcknowledgeTheRestOfItsBatch() {
        String topic = "adapted-by-hand";
        AtomicLong committedMeanwhile = new AtomicLong(-1);
        locksOnly.effects.script(topic, "b", tries -> committedMeanwhile.set(kafka.server.committed(topic, topic)));

        kafka.send(topic, "a", "b", "c");

        eventually().until(() -> locksOnly.effects.tries(topic, "c") > 0);
        kafka.awaitConsumed(topic);
        assertThat(committedMeanwhile).hasValueBetween(0, 1);
    }

    @Test
    void aDuplicateBehindAnAdapterAcknowledgesItsBatchOnlyIfItIsTheLast() {
        String topic = "adapted-once";
        AtomicLong committedMeanwhile = new AtomicLong(-1);
        app.effects.script(topic, "b", tries -> {
            committedMeanwhile.set(kafka.server.committed(topic, topic));
            failIf(tries == 1);
        });

        kafka.send(topic, "a", "a", "b", "a");

        kafka.awaitConsumed(topic);
        assertThat(app.effects.of(topic)).containsExactly("a", "b");
        assertThat(committedMeanwhile).hasValueBetween(0, 2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"messages", "messages-acked"})
    void onlyTheUnreadableRecordOfABatchBecomesADeadLetter(String topic) {
        kafka.send(topic, "a", "bad", "b");

        kafka.awaitConsumed(topic);
        assertThat(app.effects.of(topic)).containsExactly("a", "b");
        assertThat(kafka.server.written(topic + "-dlt")).isOne();
    }

    @Test
    void aTransactionalBatchWithDeadLettersIsRefusedAndSingleRecordsWork() {
        assertRefused(KeptRecordListeners.BatchInATransaction.class, "deliver one record at a time");
        app.effects.script("cured", "bad", tries -> failIf(true));

        kafka.send("cured", "cured-1=a", "cured-2=bad", "cured-3=b");

        kafka.awaitConsumed("cured");
        assertThat(app.effects.of("cured")).containsExactly("a", "b");
        // One record, and its transaction's marker.
        eventually().until(() -> kafka.server.written("cured-dlt") == 2);
    }

    @Nested
    class APlainContainer extends PlainContainerCases {
        APlainContainer() {
            super(kafka);
        }
    }

    @Test
    void aListenerThatNeverMeetsLockonceIsTriedTenTimesAsBefore() {
        app.effects.script("plain", "a", tries -> {
            throw new CannotCreateTransactionException("even an outage is its own business");
        });

        kafka.send("plain", "a");

        kafka.awaitConsumed("plain");
        assertThat(app.effects.tries("plain", "a")).isEqualTo(10);
    }

    @Test
    void aTransactionalContainerKeepsItsDeliveryAttemptHeader() {
        app.effects.script("attempts", "attempt 1", tries -> failIf(true));

        kafka.send("attempts", "a");

        eventually().until(() -> kafka.server.committed("attempts", "attempts") == 1);
        assertThat(app.effects.of("attempts")).containsExactly("attempt 1", "attempt 2");
    }

    @Test
    void withTheLockStarterAloneARecordWaitsForItsLock() {
        List<String> topics = List.of("locked", "locked-swallowed");
        try (LockHandle held = lock("busy")) {
            topics.forEach(topic -> kafka.send(topic, "free-" + topic, "busy"));
            eventually()
                    .until(() -> topics.stream()
                            .noneMatch(topic -> locksOnly.effects.of(topic).isEmpty()));
            eventually()
                    .during(Duration.ofMillis(1500))
                    .until(() -> topics.stream().noneMatch(topic -> kafka.server.isConsumed(topic, topic)));
        }

        for (String topic : topics) {
            kafka.awaitConsumed(topic);
            assertThat(locksOnly.effects.of(topic)).containsExactly("free-" + topic, "busy");
        }
        assertThat(locksOnly.context.getBean(Factories.class).swallowed).hasValue(0);
    }

    @Test
    void eachRecordOfABatchRunsOnceUnderItsOwnLock() {
        try (LockHandle held = lock("y")) {
            kafka.send("first", "x", "y", "z");
            eventually().until(() -> kafka.server.committed("first", "first") > 0);
        }

        kafka.awaitConsumed("first");
        assertThat(locksOnly.effects.of("first")).containsExactly("x[account:x]", "y[account:y]", "z[account:z]");
    }

    @Test
    void aBatchThatIsLockedAsAWholeIsAcknowledgedAfterItsCommit() {
        AtomicBoolean early = new AtomicBoolean();
        locksOnly.effects.script("whole", "pq", tries -> early.set(kafka.server.committed("whole", "whole") > 0));

        kafka.send("whole", "p", "q");
        kafka.awaitConsumed("whole");
        kafka.send("whole", "skip");
        kafka.awaitConsumed("whole");

        assertThat(locksOnly.effects.of("whole")).containsExactly("pq");
        assertThat(early).isFalse();
    }

    @ParameterizedTest
    @CsvSource({
        "InATransaction, add sends to lockonce.idempotent.kafka.consume-only",
        "TransitionWithoutDeadLetters, no dead-letter topic in the end",
        "Unsplittable, cannot be split",
        "ReturnsAFuture, Do the work before the listener returns",
        "RunsElsewhere, Do the work before the listener returns"
    })
    void whatCannotBeMadeSafeFailsStartUp(String listener, String message) throws ClassNotFoundException {
        assertRefused(Class.forName(KeptRecordListeners.class.getName() + "$" + listener), message);
    }

    private static void assertRefused(Class<?> listener, String message) {
        List<String> settings = List.of("lockonce.idempotent.kafka.consume-only-groups=refused");
        assertThatThrownBy(() -> kafka.start(App.inMemory(), settings, Factories.class, listener)
                        .close())
                .satisfies(thrown -> assertThat(NestedExceptionUtils.getMostSpecificCause(thrown))
                        .isInstanceOf(SetupException.class)
                        .hasMessageContaining(message));
    }

    /** Sends a record that fails between two that work, and mends it once it has been tried again. */
    private static void assertKept(App in, String topic, Runnable fault) {
        AtomicBoolean mended = new AtomicBoolean();
        long before = in.effects.of(topic).size();
        in.effects.script(topic, "bad", tries -> {
            if (!mended.get()) {
                fault.run();
            }
        });

        kafka.send(topic, "a", "bad", "b");
        eventually().until(() -> in.effects.tries(topic, "bad") > 2 || in.effects.tries(topic, "b") > 0);
        assertThat(kafka.server.committed(topic, topic)).isLessThanOrEqualTo(before + 1);
        mended.set(true);

        kafka.awaitConsumed(topic);
        assertThat(in.effects.of(topic)).endsWith("a", "bad", "b");
    }

    private static <T> void register(Class<T> listener) {
        ((GenericApplicationContext) app.context).registerBean(listener);
        app.context.getBean(listener);
    }

    private static Object rebalancesOf(String id) {
        return app
                .context
                .getBean(KafkaListenerEndpointRegistry.class)
                .getListenerContainer(id)
                .metrics()
                .values()
                .stream()
                .flatMap(metrics -> metrics.values().stream())
                .filter(metric -> metric.metricName().name().equals("rebalance-total"))
                .findFirst()
                .orElseThrow()
                .metricValue();
    }

    private static LockHandle lock(String account) {
        return locksOnly.context.getBean(LockTemplate.class).acquire(LockRequest.of("account:" + account));
    }

    private static void failIf(boolean condition) {
        if (condition) {
            throw new IllegalStateException("it fails");
        }
    }
}
