package io.lockonce.bench;

import io.lockonce.lock.LockMode;
import io.lockonce.lock.LockRequest;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;

/** The kinds of lock in the scaling table. */
enum LockShape {
    EXCLUSIVE("Exclusive"),
    READ_WRITE("Read/write, one writer in four"),
    PERMITS("5 permits"),
    SEVERAL_KEYS("Several keys at once"),
    SEGMENTS("Segments");

    /** Ten times the crowd waits ten times as long, and a timeout would hide what that costs. */
    private static final Duration WAIT = Duration.ofMinutes(1);

    final String title;

    LockShape(String title) {
        this.title = title;
    }

    /** Returns an exclusive request for a key that no earlier workload can have left taken. */
    static LockRequest onNewKey() {
        return LockRequest.of(UUID.randomUUID().toString()).waitTime(WAIT);
    }

    /** Returns how many clients it takes to form a queue. With fewer, a row would compare no waiting with waiting. */
    int contendingClients() {
        return switch (this) {
            case EXCLUSIVE, SEVERAL_KEYS -> 8;
            case READ_WRITE, SEGMENTS -> 16;
            case PERMITS -> 20;
        };
    }

    /** Gives the plain request this shape, for the caller with that number. */
    LockRequest request(LockRequest plain, int caller) {
        return switch (this) {
            case EXCLUSIVE -> plain;
            case READ_WRITE -> plain.mode(caller % 4 == 0 ? LockMode.WRITE : LockMode.READ);
            case PERMITS -> plain.permits(5);
            case SEVERAL_KEYS -> plain.keys(keys(plain, 3));
            case SEGMENTS -> plain.segments(4);
        };
    }

    /** Returns requests that together lock this many keys. */
    List<LockRequest> requestsFor(int keys) {
        LockRequest plain = onNewKey();
        return switch (this) {
            case SEVERAL_KEYS -> List.of(plain.keys(keys(plain, keys)));
            case SEGMENTS -> List.of(plain.segments(keys));
            case EXCLUSIVE, READ_WRITE, PERMITS ->
                IntStream.range(0, keys).mapToObj(i -> request(onNewKey(), i)).toList();
        };
    }

    private static List<String> keys(LockRequest plain, int count) {
        return IntStream.range(0, count).mapToObj(i -> plain.key() + ":" + i).toList();
    }
}
