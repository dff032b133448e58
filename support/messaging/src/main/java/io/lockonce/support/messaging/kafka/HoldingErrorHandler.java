package io.lockonce.support.messaging.kafka;

import io.lockonce.support.messaging.Escape;
import io.lockonce.support.messaging.FailureKind;
import io.lockonce.support.messaging.Listeners;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.AfterRollbackProcessor;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.CommonContainerStoppingErrorHandler;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.DefaultAfterRollbackProcessor;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.DeliveryAttemptAware;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.listener.SeekUtils;
import org.springframework.util.backoff.ExponentialBackOff;

/**
 * Stands before a container's error handler, and holds a record in its partition if its failure is transient or if that
 * handler would drop it. By default Spring Kafka would try ten times without a pause, log the record, and move on. A
 * held record is read again after each pause, so its consumer goes on polling and stays in its group.
 *
 * <p>Every call that has nothing to do with Lockonce reaches the application's handler unchanged. This is a proxy
 * because the handlers' interfaces differ between the supported versions.
 */
public final class HoldingErrorHandler implements MethodInterceptor {
    static final String HOW_TO_KEEP =
            "Add @RetryableTopic to the listener, or declare the bean new DefaultErrorHandler(new"
                    + " DeadLetterPublishingRecoverer(kafkaTemplate)). If your own error handler keeps such events, set"
                    + " lockonce.idempotent.kafka.require-dead-letters=false.";

    private static final Logger log = LoggerFactory.getLogger(HoldingErrorHandler.class);

    /** A pause may take this fraction of the time between two polls. The rest is for the listener. */
    private static final int PAUSES_PER_POLL_INTERVAL = 4;

    private final KafkaContainer container;
    private final Listeners listeners;
    private final boolean annotated;

    /** The cure for a failed record that is held, or null if the application's handler may drop one. */
    private final @Nullable String howToKeep;

    private final boolean publishes;
    private final boolean stops;
    private final @Nullable RetryTopics endingInNothing;
    private final DefaultErrorHandler endlessHandler;
    private final DefaultAfterRollbackProcessor<?, ?> endlessProcessor;

    private HoldingErrorHandler(
            KafkaContainer container, boolean annotated, @Nullable String howToKeep, Listeners listeners) {
        this.container = container;
        this.listeners = listeners;
        this.annotated = annotated;
        this.howToKeep = howToKeep;
        container.checkAsyncAcks();
        publishes = container.publishesFailedRecords();
        stops = container.errorHandler() instanceof CommonContainerStoppingErrorHandler;
        endingInNothing = RetryTopics.withoutDeadLetters(container).orElse(null);
        ExponentialBackOff pauses = Listeners.backOff();
        pauses.setMaxInterval(
                Math.min(pauses.getMaxInterval(), container.maxPollIntervalMillis() / PAUSES_PER_POLL_INTERVAL));
        endlessHandler = new DefaultErrorHandler(pauses);
        endlessProcessor = new DefaultAfterRollbackProcessor<>(pauses);
    }

    /** Prepares a container that another framework has made for an annotated listener, and has not yet started. */
    public static void install(Object container, BeanFactory beans, @Nullable String howToKeep) {
        KafkaContainer into = new KafkaContainer((MessageListenerContainer) container, beans);
        install(into, true, howToKeep, beans.getBean(Listeners.class));
    }

    /** Has this thread's record read again when the exception reaches such a container. */
    public static void holdFor(RuntimeException reason) {
        new ListenerFailure(reason, FailureKind.TRANSIENT, List.of()).report();
    }

    @SuppressWarnings("unchecked") // The processor never looks into a record.
    static void install(KafkaContainer into, boolean annotated, @Nullable String howToKeep, Listeners listeners) {
        if (isInstalledIn(into)) {
            return;
        }
        HoldingErrorHandler holder = new HoldingErrorHandler(into, annotated, howToKeep, listeners);
        AbstractMessageListenerContainer<?, ?> container = into.settings();
        CommonErrorHandler usual = container.getCommonErrorHandler();
        if (into.isTransactional()) {
            container.setAfterRollbackProcessor(
                    holder.before(container.getAfterRollbackProcessor(), AfterRollbackProcessor.class));
        }
        if (usual != null || !into.isTransactional()) {
            usual = usual == null ? new DefaultErrorHandler() : usual;
            container.setCommonErrorHandler(holder.before(usual, CommonErrorHandler.class));
        }
    }

    /** Returns false also if the application has since given the container another handler. */
    static boolean isInstalledIn(KafkaContainer container) {
        return container.errorHandler() instanceof Advised proxy
                && Stream.of(proxy.getAdvisors()).anyMatch(each -> each.getAdvice() instanceof HoldingErrorHandler);
    }

    private <T> T before(Object usual, Class<T> type) {
        ProxyFactory proxy = new ProxyFactory(type, this);
        proxy.setTarget(usual);
        if (usual instanceof DeliveryAttemptAware) {
            // The container looks for this interface to fill in the delivery-attempt header.
            proxy.addInterface(DeliveryAttemptAware.class);
        }
        return type.cast(proxy.getProxy());
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        String name = call.getMethod().getName();
        Object endless = call.getMethod().getDeclaringClass() == AfterRollbackProcessor.class
                ? endlessProcessor
                : endlessHandler;
        @Nullable Object[] arguments = call.getArguments();
        if (name.startsWith("clearThreadState")) {
            AopUtils.invokeJoinpointUsingReflection(endless, call.getMethod(), arguments);
        }
        FailureKind pending = name.equals("seeksAfterHandling") ? ListenerFailure.pendingKind() : null;
        if (pending != null && (pending == FailureKind.TRANSIENT || mayDrop(pending))) {
            // Without a seek, the next try would get the very object that this one may have changed.
            return true;
        }
        List<Class<?>> types = List.of(call.getMethod().getParameterTypes());
        int error = types.indexOf(Exception.class);
        if (error < 0 || name.equals("handleOtherException")) {
            return call.proceed();
        }
        // Each method takes its records as the first argument beside the exception.
        Object records = Objects.requireNonNull(arguments[error == 0 ? 1 : 0]);
        Exception held = hold((Exception) Objects.requireNonNull(arguments[error]), records);
        if (held == null) {
            int retry = types.indexOf(Runnable.class);
            if (retry >= 0 && arguments[retry] instanceof Runnable listener) {
                arguments[retry] = escapingToHold(listener, records);
            }
            try {
                return call.proceed();
            } catch (Escape escape) {
                held = escape.carried();
            }
        }
        arguments[error] = held;
        if (records instanceof Iterable<?> readAgain) {
            container.expectNoAcknowledgementOf(readAgain);
        }
        return AopUtils.invokeJoinpointUsingReflection(endless, call.getMethod(), arguments);
    }

    /**
     * The usual handler retries a batch in its own loop. Leave that loop if an outage begins, or it would use up the
     * tries.
     */
    private Runnable escapingToHold(Runnable listener, Object records) {
        return () -> {
            try {
                listener.run();
            } catch (RuntimeException e) {
                Exception held = hold(e, records);
                if (held != null) {
                    throw new Escape(held);
                }
                throw e;
            }
        };
    }

    /** Returns the exception to give the endless handler, or null if the application's handler is to have this one. */
    private @Nullable Exception hold(Exception thrown, Object records) {
        ListenerFailure failure = ListenerFailure.take(thrown);
        FailureKind kind = failure != null ? failure.kind() : kindOf(thrown);
        if (kind == null) {
            return null;
        }
        boolean reordered =
                failure != null && records instanceof ConsumerRecords<?, ?> batch && isReordered(failure, batch);
        if (kind == FailureKind.TRANSIENT) {
            log.warn(
                    "The group {} waits to try a record again: {}",
                    container.group(),
                    NestedExceptionUtils.getMostSpecificCause(thrown).toString());
        } else if (mayDrop(kind) && (!publishes || isInLastRetryTopic(thrown, records))) {
            log.error(
                    "A record of the group {} has no retry or dead-letter topic to go to, so it holds up its"
                            + " partition. {}",
                    container.group(),
                    howToKeep,
                    thrown);
        } else if (reordered) {
            log.error(
                    "A record of the group {} holds up its partition, because its filter has reordered the batch."
                            + " Keep the records in their order.",
                    container.group(),
                    thrown);
        } else {
            return null;
        }
        return withoutCause(reordered ? null : thrown);
    }

    /** Judges a failure that no annotated method has reported, such as that of a deserializer or a converter. */
    private @Nullable FailureKind kindOf(Exception thrown) {
        if (!annotated) {
            // Only Lockonce's own exceptions are its business.
            return listeners.ownKindOf(thrown).orElse(null);
        }
        boolean notTheRecordsFault = SeekUtils.isBackoffException(thrown) || thrown instanceof CommitFailedException;
        return notTheRecordsFault ? null : listeners.kindOf(thrown);
    }

    private boolean mayDrop(FailureKind kind) {
        // A stopped container keeps its record, but the event that an early one waits for would never be read.
        return howToKeep != null && (publishes ? endingInNothing != null : !stops || kind == FailureKind.EARLY);
    }

    private boolean isInLastRetryTopic(Exception thrown, Object records) {
        Object first = records instanceof List<?> list ? list.get(0) : records;
        return endingInNothing != null
                && first instanceof ConsumerRecord<?, ?> record
                && endingInNothing.wouldDrop(record, thrown);
    }

    /** A handler commits all records before the failed one, so none of those may be unfinished. */
    private static boolean isReordered(ListenerFailure failure, ConsumerRecords<?, ?> batch) {
        if (failure.unfinished().isEmpty()) {
            return false;
        }
        Set<String> unfinished =
                failure.unfinished().stream().map(HoldingErrorHandler::idOf).collect(Collectors.toSet());
        for (ConsumerRecord<?, ?> record : batch) {
            if (unfinished.contains(idOf(record))) {
                return !idOf(record).equals(idOf(failure.unfinished().get(0)));
            }
        }
        return false;
    }

    private static String idOf(ConsumerRecord<?, ?> record) {
        return record.topic() + "-" + record.partition() + "@" + record.offset();
    }

    /**
     * Names the record to read again from, which is the first unless the exception names another. The cause is left
     * out, because even an endless handler drops a record at once for some exceptions.
     */
    private static Exception withoutCause(@Nullable Exception thrown) {
        String message = "Lockonce holds the record";
        return Stream.ofNullable(thrown)
                .flatMap(Listeners::causes)
                .filter(BatchListenerFailedException.class::isInstance)
                .map(BatchListenerFailedException.class::cast)
                .findFirst()
                .map(blame -> blame.getRecord() != null
                        ? new BatchListenerFailedException(message, blame.getRecord())
                        : new BatchListenerFailedException(message, blame.getIndex()))
                .orElseGet(() -> new BatchListenerFailedException(message, 0));
    }
}
