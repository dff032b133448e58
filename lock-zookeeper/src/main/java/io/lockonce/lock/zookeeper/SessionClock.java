package io.lockonce.lock.zookeeper;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.LongSupplier;

/**
 * Works out until when the leader cannot expire a session.
 *
 * <p>A write that succeeds proves that the leader still had the session, but does not restart its timeout there. The
 * server that the client talks to records the activity, and a follower reports it only every half tick, or
 * never if it dies first. So the timeout is counted from a heartbeat that was answered at least that long before the
 * write: the follower reported it before the write, on its one connection to the leader. Clients are not told the
 * tick, so a twentieth of the timeout is used in place of half a tick.
 */
final class SessionClock {

    private static final int BEATS_PER_TIMEOUT = 20;

    private final LongSupplier timeoutNanos;
    private final Deque<Beat> recent = new ArrayDeque<>();
    private long touchedAt;

    /** Takes a time at or after which the leader is known to have restarted the session's timeout. */
    SessionClock(LongSupplier timeoutNanos, long touchedAt) {
        this.timeoutNanos = timeoutNanos;
        this.touchedAt = touchedAt;
    }

    /** Returns the time between heartbeats, which is 0 until a timeout has been negotiated. */
    long beatNanos() {
        return timeoutNanos.getAsLong() / BEATS_PER_TIMEOUT;
    }

    /** Notes that the session did not exist at that time, so that its timeout started later. */
    synchronized void notStartedAt(long time) {
        touchedAt = time;
    }

    synchronized void beat(long sentAt, long answeredAt) {
        countReportedBeats(answeredAt);
        recent.add(new Beat(sentAt, answeredAt));
    }

    /** Call it just before a write is sent. If the write succeeds, the result gives the end of the safe time. */
    synchronized LongSupplier beforeWrite(long now) {
        countReportedBeats(now);
        long age = now - touchedAt;
        return () -> {
            long timeout = timeoutNanos.getAsLong();
            return now + timeout - Math.max(age, timeout / 10);
        };
    }

    private void countReportedBeats(long now) {
        while (!recent.isEmpty() && now - recent.element().answeredAt() >= beatNanos()) {
            long sentAt = recent.remove().sentAt();
            // A heartbeat that waited for the connection was sent before the session began.
            if (sentAt - touchedAt > 0) {
                touchedAt = sentAt;
            }
        }
    }

    private record Beat(long sentAt, long answeredAt) {}
}
