package io.lockonce.support.messaging.kafka;

import io.lockonce.support.SetupException;
import io.lockonce.support.advice.AsyncTypes;
import io.lockonce.support.boot.StarterUsage;
import io.lockonce.support.check.SetupCheck;
import io.lockonce.support.check.SetupProblems;
import io.lockonce.support.messaging.Broker;
import io.lockonce.support.messaging.Listener;
import io.lockonce.support.messaging.ListenerMethod;
import io.lockonce.support.messaging.Listeners;
import java.lang.annotation.Annotation;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.SmartApplicationListener;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.kafka.annotation.KafkaHandler;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.KafkaListeners;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.event.ConsumerStartingEvent;
import org.springframework.kafka.listener.MessageListenerContainer;

/**
 * Recognises Kafka listeners, and prepares their containers. That waits until the end of start-up, since the
 * application may still change a container's error handling. A container that is started unprepared is stopped before
 * its first poll, and started again. While nothing in the application uses Lockonce, no container is touched.
 */
final class KafkaBroker implements Broker, SmartLifecycle, SetupCheck.Step, SmartApplicationListener, DisposableBean {
    private static final Logger log = LoggerFactory.getLogger(KafkaBroker.class);
    private static final List<Class<? extends Annotation>> MARKS =
            List.of(KafkaListener.class, KafkaListeners.class, KafkaHandler.class);

    private final ListableBeanFactory beans;
    private final ObjectProvider<Listeners> listeners;
    private final ObjectProvider<KafkaListenerProperties> properties;
    private final List<KafkaMethod> methods = new CopyOnWriteArrayList<>();

    /** The annotated methods without a mark, which an endpoint that is made in code can still call. */
    private final List<ListenerMethod> unmarked = new CopyOnWriteArrayList<>();

    private volatile boolean running;
    private volatile boolean inUse;

    /** Guarded by this, so that a restart is either skipped or over before the registry stops its containers. */
    private boolean closing;

    KafkaBroker(
            ListableBeanFactory beans,
            ObjectProvider<Listeners> listeners,
            ObjectProvider<KafkaListenerProperties> properties) {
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
        KafkaMethod listener = new KafkaMethod(method, this::registered, properties.getObject());
        methods.add(listener);
        return Optional.of(listener);
    }

    /**
     * Prepares a new container, now or at the end of start-up.
     *
     * @throws SetupException if a record could be lost
     */
    void add(MessageListenerContainer created) {
        KafkaContainer container = new KafkaContainer(created, beans);
        if (running || !container.announcesItsStart()) {
            noteUsage();
            prepare(container);
        }
    }

    /** Spring calls this once: the bean stays running, so that a restart of the context changes nothing. */
    @Override
    public void start() {
        noteUsage();
        prepareAll();
        StarterUsage.all(beans).forEach(starter -> starter.whenInUse(this::onFirstUse));
    }

    /**
     * Adds to a report that stops the start anyway. Otherwise the checks wait for {@link #start}, by when the
     * application may have cured what they would find now.
     */
    @Override
    public void completeReport(SetupProblems problems) {
        checkAll(problems);
    }

    private void checkAll(SetupProblems problems) {
        registered().forEach(container -> problems.attempt(() -> check(container)));
    }

    /** Not under this bean's lock, which {@link #onFirstUse} takes under the starter's. */
    private void noteUsage() {
        if (!running && StarterUsage.isAnyInUse(beans)) {
            inUse = true;
        }
    }

    /** A listener may have looked a template up, and its records must wait from now on. */
    private synchronized void onFirstUse() {
        if (!inUse) {
            inUse = true;
            if (!registered().isEmpty()) {
                log.info("Lockonce is used for the first time, so Kafka's running containers are restarted.");
            }
            prepareAll();
        }
    }

    private synchronized void prepareAll() {
        running = true;
        SetupProblems problems = new SetupProblems();
        checkAll(problems);
        problems.throwIfAny();
        for (KafkaContainer container : registered()) {
            if (!container.container().isRunning()) {
                prepare(container);
            } else {
                restartIfUnprepared(container, container);
            }
        }
    }

    @Override
    public boolean supportsEventType(Class<? extends ApplicationEvent> type) {
        return ConsumerStartingEvent.class.isAssignableFrom(type) || ContextClosedEvent.class.isAssignableFrom(type);
    }

    @Override
    public void onApplicationEvent(ApplicationEvent event) {
        if (event instanceof ConsumerStartingEvent starting) {
            onStarting(starting);
        } else if (event instanceof ContextClosedEvent closed
                // A child context's events come here too.
                && closed.getApplicationContext()
                        .getAutowireCapableBeanFactory()
                        .equals(beans)) {
            destroy();
        }
    }

    /** Runs on a consumer's thread. After start-up, a plain listener keeps a handler that it has been given since. */
    private void onStarting(ConsumerStartingEvent event) {
        KafkaContainer started = new KafkaContainer(event.getContainer(MessageListenerContainer.class), beans);
        if (registered().contains(started) && !(running && methodsOf(started).isEmpty())) {
            noteUsage();
            restartIfUnprepared(started, new KafkaContainer(event.getSource(MessageListenerContainer.class), beans));
        }
    }

    /** A consumer keeps the handler and the listener with which it has started. */
    private synchronized void restartIfUnprepared(KafkaContainer container, KafkaContainer consumer) {
        if (!container.container().isRunning()
                || isLeftAlone(container)
                || HoldingErrorHandler.isInstalledIn(consumer)
                || listeners.getIfAvailable() == null) {
            return;
        }
        container.container().stop(() -> startPrepared(container));
    }

    private synchronized void startPrepared(KafkaContainer container) {
        try {
            if (!closing) {
                prepare(container);
                container.container().start();
            }
        } catch (RuntimeException e) {
            log.error("The container of the group {} stays stopped.", container.group(), e);
        }
    }

    /** Spring calls this also after a failed start-up, which publishes no {@link ContextClosedEvent}. */
    @Override
    public synchronized void destroy() {
        closing = true;
    }

    @Override
    public void stop() {}

    @Override
    public boolean isRunning() {
        return running;
    }

    /** Before the registries, so that no container that they start needs a restart. */
    @Override
    public int getPhase() {
        return beans.getBeanProvider(KafkaListenerEndpointRegistry.class).stream()
                .mapToInt(registry -> Math.max(registry.getPhase(), Integer.MIN_VALUE + 1) - 1)
                .reduce(0, Math::min);
    }

    private synchronized void prepare(KafkaContainer container) {
        check(container);
        Listeners all = isLeftAlone(container) ? null : listeners.getIfAvailable();
        if (all == null) {
            return;
        }
        List<KafkaMethod> called = methodsOf(container);
        if (!called.isEmpty()) {
            boolean postpones = postponeEarlyEvents(container, called);
            ListenerWrapper.install(container, called, properties.getObject().requireDeadLetters(), postpones, all);
        }
        // In every container: any listener may call an annotated service, or look a template up while it runs.
        String howToKeep = properties.getObject().requireDeadLetters() ? HoldingErrorHandler.HOW_TO_KEEP : null;
        HoldingErrorHandler.install(container, !called.isEmpty(), howToKeep, all);
    }

    private boolean isLeftAlone(KafkaContainer container) {
        return !container.usesConsumerGroup() || (!inUse && methodsOf(container).isEmpty());
    }

    /** Returns false if early events go to the container's error handler instead. */
    private boolean postponeEarlyEvents(KafkaContainer container, List<KafkaMethod> called) {
        if (!properties.getObject().requireDeadLetters()
                || container.hasRetryTopics()
                || called.stream().noneMatch(method -> method.listener().idempotent())) {
            return false;
        }
        String obstacle = called.stream().anyMatch(KafkaMethod::seeks)
                ? "a listener that is ConsumerSeekAware"
                : PostponingSetup.install(container, properties.getObject().earlyAttempts());
        if (obstacle != null
                && called.stream().anyMatch(method -> method.listener().ordering() != null)) {
            log.warn(
                    "The group {} has {}, so an early event cannot wait, and becomes a dead letter. Add @RetryableTopic"
                            + " to its listener.",
                    container.group(),
                    obstacle);
        }
        return obstacle == null;
    }

    private void check(KafkaContainer container) {
        for (ListenerMethod method : unmarked) {
            if (method.singleMessages() && container.isBatch() && container.calls(method.advised())) {
                throw method.refuse(
                        "takes a batch from an endpoint that is made in code, so it cannot be split into its records.",
                        "Use @KafkaListener, or call an annotated method of another bean for each record.");
            }
        }
        methodsOf(container).forEach(method -> method.check(container));
    }

    private List<KafkaMethod> methodsOf(KafkaContainer container) {
        return methods.stream().filter(method -> method.isCalledBy(container)).toList();
    }

    private List<KafkaContainer> registered() {
        return beans.getBeanProvider(KafkaListenerEndpointRegistry.class).stream()
                .flatMap(registry -> registry.getListenerContainers().stream())
                .map(container -> new KafkaContainer(container, beans))
                .toList();
    }
}
