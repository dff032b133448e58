package io.lockonce.idempotent.internal.listener.kafka;

import io.lockonce.idempotent.internal.advice.EntryPoint;
import io.lockonce.support.advice.AdvisedMethod;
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
final class KafkaMethods implements EntryPoint.Finder, SmartLifecycle {
    private static final List<Class<? extends Annotation>> MARKS =
            List.of(KafkaListener.class, KafkaListeners.class, KafkaHandler.class);

    private final ObjectProvider<KafkaListenerEndpointRegistry> registries;
    private final boolean requireDeadLetters;
    private final Queue<KafkaMethod> unchecked = new ConcurrentLinkedQueue<>();
    private volatile boolean running;

    KafkaMethods(ObjectProvider<KafkaListenerEndpointRegistry> registries, boolean requireDeadLetters) {
        this.registries = registries;
        this.requireDeadLetters = requireDeadLetters;
    }

    @Override
    public Optional<EntryPoint> recognise(AdvisedMethod method, Class<? extends Annotation> annotation) {
        if (MARKS.stream().noneMatch(mark -> AnnotatedElementUtils.hasAnnotation(method.method(), mark))) {
            return Optional.empty();
        }
        KafkaMethod listener = new KafkaMethod(method, annotation, this::containers);
        unchecked.add(listener);
        return Optional.of(listener);
    }

    /** Spring calls this once: the bean stays running, so that a restart of the context changes nothing. */
    @Override
    public void start() {
        unchecked.forEach(listener -> listener.check(requireDeadLetters));
        // Every container, since any listener may call an idempotent service.
        containers().forEach(container -> TransientErrorRetrier.install(container, requireDeadLetters));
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
