package io.lockonce.listener;

import static io.lockonce.listener.App.eventually;

import io.lockonce.idempotent.Idempotent;
import java.util.concurrent.CompletableFuture;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.event.ConsumerStoppedEvent;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;

/** Keeps a consumer that is stopping from finishing until the registry has stopped its containers at shutdown. */
final class SlowToStop implements SmartLifecycle, ApplicationListener<ConsumerStoppedEvent> {
    private static final String NAME = "slow-to-stop";

    final CompletableFuture<Thread> consumer = new CompletableFuture<>();
    volatile boolean ranAfterTheRegistryStopped;

    private final CompletableFuture<Void> registryStopped = new CompletableFuture<>();
    private final KafkaListenerEndpointRegistry registry;

    static class Listener {
        @KafkaListener(id = NAME, topics = NAME, autoStartup = "false")
        @Idempotent(name = NAME, key = "#value")
        void on(String value) {}
    }

    SlowToStop(KafkaListenerEndpointRegistry registry) {
        this.registry = registry;
    }

    AbstractMessageListenerContainer<?, ?> container() {
        return (AbstractMessageListenerContainer<?, ?>) registry.getListenerContainer(NAME);
    }

    @Override
    public void onApplicationEvent(ConsumerStoppedEvent event) {
        consumer.complete(Thread.currentThread());
        registryStopped.join();
    }

    @Override
    public void start() {}

    @Override
    public void stop() {
        registryStopped.complete(null);
        eventually().until(() -> consumer.isDone() && !consumer.join().isAlive());
        ranAfterTheRegistryStopped = container().isRunning();
    }

    @Override
    public boolean isRunning() {
        return true;
    }

    @Override
    public int getPhase() {
        return 1;
    }
}
