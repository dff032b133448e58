package io.lockonce.support.messaging.kafka;

import io.lockonce.support.SetupException;
import io.lockonce.support.advice.AsyncTypes;
import io.lockonce.support.messaging.Broker;
import io.lockonce.support.messaging.Listener;
import io.lockonce.support.messaging.ListenerMethod;
import io.lockonce.support.messaging.Listeners;
import java.lang.annotation.Annotation;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.kafka.annotation.KafkaHandler;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.KafkaListeners;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.listener.MessageListenerContainer;

/** Recognises Kafka listeners, and prepares containers just before those start. */
final class KafkaBroker implements Broker, SmartLifecycle {
    private static final List<Class<? extends Annotation>> MARKS =
            List.of(KafkaListener.class, KafkaListeners.class, KafkaHandler.class);

    private final BeanFactory beans;
    private final ObjectProvider<Listeners> listeners;
    private final KafkaListenerProperties properties;
    private final List<KafkaMethod> methods = new CopyOnWriteArrayList<>();

    /** The annotated methods without a mark, which an endpoint that is made in code can still call. */
    private final List<ListenerMethod> unmarked = new CopyOnWriteArrayList<>();

    /** Until start-up ends, the application may still change a container's error handling. Guarded by itself. */
    private final Set<MessageListenerContainer> pending = new LinkedHashSet<>();

    private volatile boolean running;

    KafkaBroker(BeanFactory beans, ObjectProvider<Listeners> listeners, KafkaListenerProperties properties) {
        this.beans = beans;
        this.listeners = listeners;
        this.properties = properties;
    }

    @Override
    public Optional<Listener> recognise(ListenerMethod method) {
        if (MARKS.stream()
                .noneMatch(mark ->
                        AnnotatedElementUtils.hasAnnotation(method.advised().method(), mark))) {
            unmarked.add(method);
            return Optional.empty();
        }
        if (AsyncTypes.isAsync(method.advised())) {
            throw method.refuse(
                    "is a message listener that returns a future or a publisher. Spring Kafka would acknowledge its"
                            + " record even if that failed.",
                    "Do the work before the listener returns, and give its container more consumers.");
        }
        KafkaMethod listener = new KafkaMethod(method, this::registered, properties);
        methods.add(listener);
        return Optional.of(listener);
    }

    /**
     * Prepares a new container, now or at the end of start-up.
     *
     * @throws SetupException if a record could be lost
     */
    void add(MessageListenerContainer container) {
        synchronized (pending) {
            if (!running) {
                pending.add(container);
                return;
            }
        }
        prepare(container);
    }

    /** Spring calls this once: the bean stays running, so that a restart of the context changes nothing. */
    @Override
    public void start() {
        // A registry that a post-processor depends on is created too early to be watched.
        registered().forEach(each -> add(each.container()));
        synchronized (pending) {
            running = true;
        }
        pending.forEach(this::prepare);
        pending.clear();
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

    private void prepare(MessageListenerContainer created) {
        KafkaContainer container = new KafkaContainer(created, beans);
        for (ListenerMethod method : unmarked) {
            if (method.singleMessages() && container.isBatch() && container.calls(method.advised())) {
                throw method.refuse(
                        "takes a batch from an endpoint that is made in code, so it cannot be split into its records.",
                        "Use @KafkaListener, or call an annotated method of another bean for each record.");
            }
        }
        List<KafkaMethod> called =
                methods.stream().filter(method -> method.isCalledBy(container)).toList();
        called.forEach(method -> method.check(container));
        if (!called.isEmpty()) {
            ListenerWrapper.install(container, properties.requireDeadLetters());
        }
        if (container.usesConsumerGroup()) {
            // In every container, since any listener may call an annotated service.
            listeners.ifAvailable(all -> HoldingErrorHandler.install(container, properties.requireDeadLetters(), all));
        }
    }

    private List<KafkaContainer> registered() {
        return beans.getBeanProvider(KafkaListenerEndpointRegistry.class).stream()
                .flatMap(registry -> registry.getListenerContainers().stream())
                .map(container -> new KafkaContainer(container, beans))
                .toList();
    }
}
