package io.lockonce.support.messaging.kafka;

import io.lockonce.support.messaging.FailureKind;
import io.lockonce.support.messaging.Listeners;
import java.util.List;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.AfterRollbackProcessor;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.DefaultAfterRollbackProcessor;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.BackOff;

/**
 * Wraps a container's error handler, and retries without limit the errors that are not the record's fault. By default
 * Spring Kafka would try ten times without a pause, log the record, and drop it. This is a proxy because the handlers'
 * interfaces differ between the supported versions.
 */
final class TransientErrorRetrier implements MethodInterceptor {
    static final String HOW_TO_KEEP =
            "Add @RetryableTopic to the listener, or declare the bean new DefaultErrorHandler(new"
                    + " DeadLetterPublishingRecoverer(kafkaTemplate)). If your own error handler keeps such events, set"
                    + " lockonce.idempotent.kafka.require-dead-letters=false.";

    private static final Logger log = LoggerFactory.getLogger(TransientErrorRetrier.class);

    private final Object retryingHandler;
    private final boolean holdsEarlyEvents;
    private final Listeners listeners;

    private TransientErrorRetrier(Object retryingHandler, boolean holdsEarlyEvents, Listeners listeners) {
        this.listeners = listeners;
        this.retryingHandler = retryingHandler;
        this.holdsEarlyEvents = holdsEarlyEvents;
    }

    @SuppressWarnings("unchecked") // The processor never looks into a record.
    static void install(KafkaContainer into, boolean requireDeadLetters, Listeners listeners) {
        if (!(into.container() instanceof AbstractMessageListenerContainer<?, ?> container)) {
            return;
        }
        boolean holds = requireDeadLetters && !into.keepsFailedRecords();
        BackOff endless = Listeners.backOff();
        CommonErrorHandler usual = container.getCommonErrorHandler();
        Object afterRollback = into.afterRollback();
        if (afterRollback != null) {
            container.setAfterRollbackProcessor(
                    new TransientErrorRetrier(new DefaultAfterRollbackProcessor<>(endless), holds, listeners)
                            .before(afterRollback, AfterRollbackProcessor.class));
        }
        if (usual != null || afterRollback == null) {
            usual = usual == null ? new DefaultErrorHandler() : usual;
            DefaultErrorHandler retryingHandler = new DefaultErrorHandler(endless);
            retryingHandler.setSeekAfterError(usual.seeksAfterHandling());
            container.setCommonErrorHandler(new TransientErrorRetrier(retryingHandler, holds, listeners)
                    .before(usual, CommonErrorHandler.class));
        }
    }

    private <T> T before(Object usual, Class<T> type) {
        ProxyFactory proxy = new ProxyFactory(type, this);
        proxy.setTarget(usual);
        return type.cast(proxy.getProxy());
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        @Nullable Object[] arguments = call.getArguments();
        if (call.getMethod().getName().startsWith("clearThreadState")) {
            AopUtils.invokeJoinpointUsingReflection(retryingHandler, call.getMethod(), arguments);
        }
        List<Class<?>> types = List.of(call.getMethod().getParameterTypes());
        int error = types.indexOf(Exception.class);
        if (error < 0 || !(arguments[error] instanceof Exception thrown)) {
            return call.proceed();
        }
        int retry = types.indexOf(Runnable.class);
        Exception passing = thrown;
        if (!passes(thrown)) {
            if (retry >= 0 && arguments[retry] instanceof Runnable listener) {
                arguments[retry] = escapingOnceItPasses(listener);
            }
            try {
                return call.proceed();
            } catch (Escape escape) {
                passing = escape.thrown;
            }
        }
        // If the exception names a record, the batch is read again, and each new error is checked here.
        boolean blames = Listeners.causes(passing).anyMatch(BatchListenerFailedException.class::isInstance);
        arguments[error] =
                retry < 0 || blames ? passing : new BatchListenerFailedException("The batch failed", passing, 0);
        return AopUtils.invokeJoinpointUsingReflection(retryingHandler, call.getMethod(), arguments);
    }

    /**
     * The usual handler retries a batch in its own loop. Leave that loop if an outage begins, or it would use up the
     * tries.
     */
    private Runnable escapingOnceItPasses(Runnable listener) {
        return () -> {
            try {
                listener.run();
            } catch (RuntimeException e) {
                if (passes(e)) {
                    throw new Escape(e);
                }
                throw e;
            }
        };
    }

    private boolean passes(Exception thrown) {
        FailureKind kind = listeners.kindOf(thrown);
        if (holdsEarlyEvents && kind == FailureKind.EARLY) {
            log.error(
                    "{} The event has no retry or dead-letter topic to go to, so it holds up its partition. {}",
                    NestedExceptionUtils.getMostSpecificCause(thrown).getMessage(),
                    HOW_TO_KEEP);
            return true;
        }
        return kind == FailureKind.TRANSIENT;
    }

    /** An {@code Error}, because the handler's retry loop catches every exception. */
    private static final class Escape extends Error {
        private static final long serialVersionUID = 1;

        final Exception thrown;

        Escape(Exception thrown) {
            this.thrown = thrown;
        }
    }
}
