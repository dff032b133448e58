package io.lockonce.support.messaging.kafka;

import io.lockonce.support.messaging.Broker;
import io.lockonce.support.messaging.Listener;
import io.lockonce.support.messaging.ListenerMethod;
import io.lockonce.support.messaging.Listeners;
import java.lang.annotation.Annotation;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.kafka.annotation.KafkaHandler;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.KafkaListeners;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;

/** Recognises Kafka listeners, and prepares their containers just before those start. */
final class KafkaBroker implements Broker, SmartLifecycle {
    private static final List<Class<? extends Annotation>> MARKS =
            List.of(KafkaListener.class, KafkaListeners.class, KafkaHandler.class);

    private final ObjectProvider<KafkaListenerEndpointRegistry> registries;
    private final ObjectProvider<Listeners> listeners;
    private final boolean requireDeadLetters;
    private final Queue<KafkaMethod> unchecked = new ConcurrentLinkedQueue<>();
    private volatile boolean running;

    KafkaBroker(
            ObjectProvider<KafkaListenerEndpointRegistry> registries,
            ObjectProvider<Listeners> listeners,
            boolean requireDeadLetters) {
        this.listeners = listeners;
        this.registries = registries;
        this.requireDeadLetters = requireDeadLetters;
    }

    @Override
    public Optional<Listener> recognise(ListenerMethod method) {
        if (MARKS.stream()
                .noneMatch(mark ->
                        AnnotatedElementUtils.hasAnnotation(method.advised().method(), mark))) {
            return Optional.empty();
        }
        KafkaMethod listener = new KafkaMethod(method, this::containers);
        unchecked.add(listener);
        return Optional.of(listener);
    }

    /** Spring calls this once: the bean stays running, so that a restart of the context changes nothing. */
    @Override
    public void start() {
        unchecked.forEach(listener -> listener.check(requireDeadLetters));
        // Every container, since any listener may call an idempotent service.
        listeners.ifAvailable(all ->
                containers().forEach(container -> TransientErrorRetrier.install(container, requireDeadLetters, all)));
        running = true;
    }

    @Override
    public void stop() {}

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public int getPhase() {
        return 0;
    }

    private List<KafkaContainer> containers() {
        return registries.stream()
                .flatMap(registry ->
                        registry.getListenerContainers().stream().map(each -> new KafkaContainer(registry, each)))
                .toList();
    }
}
