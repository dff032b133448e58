package io.lockonce.support.messaging;

import io.lockonce.support.AdviceOrder.Position;
import io.lockonce.support.SetupException;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.AnnotationAdvisor;
import io.lockonce.support.advice.AsyncTypes;
import java.lang.annotation.Annotation;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.core.MethodClassKey;
import org.springframework.scheduling.annotation.Async;
import org.springframework.transaction.TransactionSystemException;
import org.springframework.util.backoff.ExponentialBackOff;
import org.springframework.util.function.SingletonSupplier;

/** An application's annotated listeners. Each starter imports this bean, and adds its {@link ListenerRules}. */
public final class Listeners implements ApplicationListener<ContextClosedEvent> {

    private static final int MAX_CAUSES = 32;

    private final ConfigurableListableBeanFactory beans;
    private final Map<MethodClassKey, Optional<ListenerInterceptor>> interceptors = new ConcurrentHashMap<>();
    private final Supplier<List<ListenerRules>> rules;
    private final @Nullable ShutdownWatcher shutdown;
    private volatile boolean closing;

    Listeners(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
        shutdown = beans.getBeanProvider(ShutdownWatcher.class).getIfAvailable();
        rules = SingletonSupplier.of(
                () -> beans.getBeanProvider(ListenerRules.class).stream().toList());
    }

    /** Returns the advisor that applies the rules to listeners with one of these annotations. */
    public static AnnotationAdvisor advisor(
            List<Class<? extends Annotation>> types, ConfigurableListableBeanFactory beans) {
        return new AnnotationAdvisor(types, Position.LISTENER, beans, method -> {
            Class<? extends Annotation> present = types.stream()
                    .filter(type -> method.annotation(type).isPresent())
                    .findFirst()
                    .orElseThrow();
            return beans.getBean(Listeners.class)
                    .interceptorFor(method, present)
                    .<MethodInterceptor>map(found -> found)
                    .orElse(MethodInvocation::proceed);
        });
    }

    /** Returns the pauses between the tries of a message that waits: from 100 ms to 5 s, without end. */
    public static ExponentialBackOff backOff() {
        ExponentialBackOff pauses = new ExponentialBackOff(100, 2);
        pauses.setMaxInterval(5_000);
        return pauses;
    }

    /** Returns the exception and its causes. */
    public static Stream<Throwable> causes(Throwable thrown) {
        return Stream.iterate(thrown, Objects::nonNull, Throwable::getCause).limit(MAX_CAUSES);
    }

    /** Tells whether a class whose name starts like this is among the thread's callers. */
    public static boolean isCalledBy(String prefix) {
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(frame -> frame.getClassName().startsWith(prefix)));
    }

    /**
     * Returns the method's adapter if it is a listener. A starter calls this at start-up, so that its broker checks it.
     *
     * @throws SetupException if a message could be lost
     */
    public Optional<Listener> find(AdvisedMethod method, Class<? extends Annotation> annotation) {
        return interceptorFor(method, annotation).map(ListenerInterceptor::listener);
    }

    /** Judges the failure of an annotated listener. An outage of the application's own database is transient too. */
    public FailureKind kindOf(Throwable failure) {
        FailureKind own = ownKindOf(failure).orElse(FailureKind.FAILED);
        return own == FailureKind.FAILED && related(failure).anyMatch(DatabaseFailures::isOutage)
                ? FailureKind.TRANSIENT
                : own;
    }

    /** Judges a failure by the starters' own exceptions in it, if it has any. The mildest of them counts. */
    public Optional<FailureKind> ownKindOf(Throwable failure) {
        return related(failure)
                .flatMap(cause -> rules.get().stream().map(each -> each.kindOf(cause)))
                .filter(Objects::nonNull)
                .min(Comparator.naturalOrder());
    }

    /** Returns the causes with what they hide: the work's exception if a rollback failed too, and a lock's loss. */
    private static Stream<Throwable> related(Throwable failure) {
        return causes(failure)
                .flatMap(cause -> cause instanceof TransactionSystemException rollback
                        ? Stream.concat(
                                Stream.of(cause),
                                Stream.ofNullable(rollback.getApplicationException())
                                        .flatMap(Listeners::causes))
                        : Stream.of(cause))
                .flatMap(cause -> Stream.concat(Stream.of(cause), Stream.of(cause.getSuppressed())));
    }

    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
        // A child context's events come here too.
        closing |= event.getApplicationContext().getAutowireCapableBeanFactory().equals(beans);
    }

    /** Begins the tries of one message. They end when the application closes, or its container is stopping. */
    public Retries retries(String listener, BooleanSupplier stopping) {
        return new Retries(
                listener, () -> closing || (shutdown != null && !shutdown.isRunning()) || stopping.getAsBoolean());
    }

    private Optional<ListenerInterceptor> interceptorFor(AdvisedMethod method, Class<? extends Annotation> annotation) {
        // Not computeIfAbsent: a broker can create beans, whose own methods are then looked up.
        MethodClassKey key = new MethodClassKey(method.method(), method.beanClass());
        if (!interceptors.containsKey(key)) {
            interceptors.putIfAbsent(key, recognise(method, annotation));
        }
        return Objects.requireNonNull(interceptors.get(key));
    }

    private Optional<ListenerInterceptor> recognise(AdvisedMethod advised, Class<? extends Annotation> annotation) {
        ListenerMethod method = new ListenerMethod(
                advised,
                annotation,
                rules.get().stream().anyMatch(each -> each.isIdempotent(advised)),
                rules.get().stream().anyMatch(each -> each.needsSingleMessages(advised)),
                rules.get().stream()
                        .map(each -> each.orderingAnnotation(advised))
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(null));
        Optional<Listener> found = beans.getBeanProvider(Broker.class).stream()
                .flatMap(broker -> broker.recognise(method).stream())
                .findFirst();
        if (found.isPresent() && advised.isAnnotated(Async.class.getName()) && !AsyncTypes.isAsync(advised)) {
            throw method.refuse(
                    "is a message listener with @Async, so a message would be acknowledged before its work has begun.",
                    "Do the work before the listener returns, and give its container more consumers.");
        }
        return found.map(listener -> new ListenerInterceptor(method, listener, this));
    }
}
