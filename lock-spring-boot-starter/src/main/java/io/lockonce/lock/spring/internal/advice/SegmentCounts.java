package io.lockonce.lock.spring.internal.advice;

import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.support.advice.AdvisedMethod;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Refuses methods that split one lock into different numbers of segments, since they would not exclude each other. */
final class SegmentCounts {

    private final Map<List<String>, Split> byLock = new ConcurrentHashMap<>();

    private record Split(AdvisedMethod method, int segments) {}

    void check(AdvisedMethod method) {
        DistributedLock lock = method.annotation(DistributedLock.class).orElseThrow();
        if (lock.segments() == 0 || lock.name().isEmpty()) {
            return;
        }
        Split first = byLock.computeIfAbsent(
                List.of(method.resolveName(lock.name()), lock.key(), method.resolve(lock.backend())),
                absent -> new Split(method, lock.segments()));
        if (first.segments() != lock.segments()) {
            throw method.refuse(
                    DistributedLock.class,
                    "has " + lock.segments() + " segments, but "
                            + first.method().describe(DistributedLock.class) + " has " + first.segments()
                            + " for the same name and key, so they would not exclude each other.",
                    "Give both the same number of segments.");
        }
    }
}
