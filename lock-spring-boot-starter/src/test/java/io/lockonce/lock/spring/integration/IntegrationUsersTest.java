package io.lockonce.lock.spring.integration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.EngineSettings;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.local.LocalLockBackend;
import io.lockonce.lock.spi.LockState;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.integration.aggregator.AggregatingMessageHandler;
import org.springframework.integration.aggregator.DefaultAggregatingMessageGroupProcessor;
import org.springframework.integration.channel.QueueChannel;
import org.springframework.integration.config.EnableIntegration;
import org.springframework.integration.leader.event.OnFailedToAcquireMutexEvent;
import org.springframework.integration.leader.event.OnGrantedEvent;
import org.springframework.integration.leader.event.OnRevokedEvent;
import org.springframework.integration.support.MessageBuilder;
import org.springframework.integration.support.leader.LockRegistryLeaderInitiator;
import org.springframework.integration.util.UUIDConverter;
import org.springframework.messaging.Message;

/** Two engines on one store stand for two JVMs. */
class IntegrationUsersTest {

    private static final String ROLE = "leader";

    private final LocalLockBackend store = new LocalLockBackend();

    @Test
    void aLeaderKeepsItsLockThroughHeartbeatsAndHandsOverWhenItStops() {
        try (Node first = new Node(EngineSettings.DEFAULTS);
                Node second = new Node(EngineSettings.DEFAULTS)) {
            first.leader.start();
            await().until(first.leader.getContext()::isLeader);
            second.leader.start();
            await().until(() -> Collections.frequency(second.events, OnFailedToAcquireMutexEvent.class) >= 5);
            assertThat(first.events).containsExactly(OnGrantedEvent.class);
            assertThat(second.events).doesNotContain(OnGrantedEvent.class);

            first.leader.stop();
            await().until(second.leader.getContext()::isLeader);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLeaderThatLosesItsLockStepsDownAndStandsAgain(boolean interruptOnLoss) {
        Duration lease = Duration.ofMillis(1_500);
        try (Node node = new Node(new EngineSettings(Duration.ZERO, lease, 10, interruptOnLoss, Duration.ZERO))) {
            node.leader.start();
            await().until(node.leader.getContext()::isLeader);
            store.revoke(ROLE, state(ROLE).holders().get(0));
            await().untilAsserted(() -> assertThat(node.events)
                    .containsSubsequence(OnGrantedEvent.class, OnRevokedEvent.class, OnGrantedEvent.class));

            node.leader.stop();
            await().until(() -> state(ROLE).holders().isEmpty());
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anAggregatorWaitsForAGroupThatAnotherJvmHas(boolean releaseLockBeforeSend) {
        String group = UUIDConverter.getUUID("order").toString();
        QueueChannel output = new QueueChannel();
        try (LockEngine here = LockEngine.builder(store).build();
                LockEngine there = LockEngine.builder(store.peer()).build()) {
            var aggregator = new AggregatingMessageHandler(new DefaultAggregatingMessageGroupProcessor());
            aggregator.setLockRegistry(new LockonceLockRegistry(here));
            aggregator.setReleaseLockBeforeSend(releaseLockBeforeSend);
            aggregator.setOutputChannel(output);
            new ApplicationContextRunner()
                    .withUserConfiguration(Integration.class)
                    .withBean(AggregatingMessageHandler.class, () -> aggregator)
                    .run(context -> {
                        aggregator.handleMessage(part(1));
                        CompletableFuture<Void> last;
                        try (LockHandle rival = there.acquire(LockRequest.of(group))) {
                            last = CompletableFuture.runAsync(() -> aggregator.handleMessage(part(2)));
                            await().until(() -> !state(group).waiters().isEmpty());
                            assertThat(output.getQueueSize()).isZero();
                        }
                        last.join();
                    });
            assertThat(output.clear())
                    .extracting(message -> (Object) message.getPayload())
                    .containsExactly(List.of(1, 2));
            assertThat(store.size()).isZero();
        }
    }

    private LockState state(String key) {
        return store.inspect(key).toCompletableFuture().join();
    }

    private static Message<Integer> part(int number) {
        return MessageBuilder.withPayload(number)
                .pushSequenceDetails("order", number, 2)
                .build();
    }

    @EnableIntegration
    static class Integration {}

    private final class Node implements AutoCloseable {

        final List<Class<?>> events = new CopyOnWriteArrayList<>();
        final LockEngine engine;
        final LockRegistryLeaderInitiator leader;

        Node(EngineSettings settings) {
            engine = LockEngine.builder(store.peer()).settings(settings).build();
            leader = new LockRegistryLeaderInitiator(new LockonceLockRegistry(engine));
            leader.setHeartBeatMillis(20);
            leader.setPublishFailedEvents(true);
            leader.setApplicationEventPublisher(event -> events.add(event.getClass()));
        }

        @Override
        public void close() {
            leader.stop();
            engine.close();
        }
    }
}
