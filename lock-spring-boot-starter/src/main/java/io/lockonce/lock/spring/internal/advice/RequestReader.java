package io.lockonce.lock.spring.internal.advice;

import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.lock.spring.OnTimeout;
import io.lockonce.support.SetupException;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.AsyncTypes;
import io.lockonce.support.expression.Durations;
import io.lockonce.support.expression.MethodExpression;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.annotation.Scheduled;

/** Turns the attributes of one {@link DistributedLock} into a request for each call. */
final class RequestReader {

    private final AdvisedMethod method;
    private final String keyPrefix;
    private final @Nullable MethodExpression key;
    private final @Nullable MethodExpression segmentBy;
    private final LockRequest request;

    RequestReader(AdvisedMethod method, DistributedLock lock) {
        this.method = method;
        key = expression(method, "key", lock.key());
        segmentBy = expression(method, "segmentBy", lock.segmentBy());
        checkSegments(method, lock);
        checkSchedule(method, lock);
        try {
            String name =
                    lock.name().isEmpty() ? method.stableName(DistributedLock.class) : method.resolveName(lock.name());
            keyPrefix = lock.name().isEmpty() ? "" : name + ":";
            request = withSettings(LockRequest.of(name).name(name), lock, method);
        } catch (IllegalArgumentException e) {
            throw wrongAttribute(e);
        }
    }

    /** Begins to connect the backend, and checks that it can do what the annotation asks. */
    void prepare(LockTemplate locks) {
        try {
            if (locks instanceof LockEngine engine) {
                engine.prepare(request);
            }
        } catch (IllegalArgumentException e) {
            throw wrongAttribute(e);
        }
    }

    private SetupException wrongAttribute(IllegalArgumentException cause) {
        return method.refuse(DistributedLock.class, "has a wrong attribute.", String.valueOf(cause.getMessage()));
    }

    /** Throws an {@link IllegalArgumentException} if the arguments give no usable key. */
    LockRequest read(@Nullable Object[] arguments) {
        LockRequest keyed = request;
        if (key != null) {
            List<String> texts = key.texts(arguments);
            keyed = texts.size() == 1
                    ? request.key(keyPrefix + texts.get(0))
                    : request.keys(texts.stream().map(text -> keyPrefix + text).toList());
        }
        return segmentBy == null ? keyed : keyed.segmentBy(segmentBy.text(arguments));
    }

    private static @Nullable MethodExpression expression(AdvisedMethod method, String attribute, String source) {
        return source.isEmpty() ? null : MethodExpression.forKey(method, DistributedLock.class, attribute, source);
    }

    private static LockRequest withSettings(LockRequest plain, DistributedLock lock, AdvisedMethod method) {
        LockRequest request =
                plain.lockingReads(lock.lockingReads()).mode(lock.mode()).permits(lock.permits());
        if (lock.segments() != 0) {
            request = request.segments(lock.segments());
        }
        if (!lock.waitTime().isEmpty()) {
            request = request.waitTime(Durations.parse("waitTime", method.resolve(lock.waitTime())));
        }
        if (!lock.leaseTime().isEmpty()) {
            request = request.leaseTime(Durations.parse("leaseTime", method.resolve(lock.leaseTime())));
        }
        if (!lock.minHold().isEmpty()) {
            request = request.minHold(Durations.parse("minHold", method.resolve(lock.minHold())));
        }
        if (!lock.maxHold().isEmpty()) {
            request = request.maxHold(Durations.parse("maxHold", method.resolve(lock.maxHold())));
        }
        return lock.backend().isEmpty()
                ? request
                : request.backend(method.resolve(lock.backend()).strip());
    }

    private static void checkSegments(AdvisedMethod method, DistributedLock lock) {
        long choices = Stream.of(!lock.segmentBy().isEmpty(), lock.anySegment(), lock.allSegments())
                .filter(set -> set)
                .count();
        if (choices != (lock.segments() == 0 ? 0 : 1)) {
            throw method.refuse(
                    DistributedLock.class,
                    "does not say which segment of how many to take.",
                    "Set segments together with exactly one of segmentBy, anySegment and allSegments.");
        }
        if (!lock.anySegment()) {
            return;
        }
        if (method.returnType().toClass() != Optional.class || AsyncTypes.isAsync(method)) {
            throw refuseAnySegment(
                    method, "the method cannot say that a segment is empty", "Return an Optional, synchronously.");
        } else if (!lock.minHold().isEmpty()) {
            throw refuseAnySegment(method, "minHold would keep an empty segment taken", "Remove minHold.");
        } else if (lock.onTimeout() == OnTimeout.SKIP) {
            throw refuseAnySegment(method, "a skipped call would look like sold out", "Use THROW or FALLBACK.");
        } else if (method.methodAnnotations().stream()
                .anyMatch(other -> other.getType().getName().startsWith("io.lockonce.idempotent."))) {
            throw refuseAnySegment(
                    method,
                    "its first empty segment would be replayed for all the others",
                    "Make the calling method idempotent instead.");
        }
    }

    private static SetupException refuseAnySegment(AdvisedMethod method, String problem, String action) {
        return method.refuse(DistributedLock.class, "has anySegment, but " + problem + ".", action);
    }

    private static void checkSchedule(AdvisedMethod method, DistributedLock lock) {
        if (lock.minHold().isEmpty() && method.methodAnnotations().isPresent(Scheduled.class)) {
            throw method.refuse(
                    DistributedLock.class,
                    "is @Scheduled but states no minHold, so each node would run the job in turn.",
                    "Set minHold above the difference between the nodes' clocks and below the time between two runs,"
                            + " such as minHold = \"30s\". Set \"0\" if the runs only must not overlap.");
        }
    }
}
