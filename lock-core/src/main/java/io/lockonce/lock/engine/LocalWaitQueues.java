package io.lockonce.lock.engine;

import io.lockonce.internal.LocalQueue;
import io.lockonce.lock.spi.Claim;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * This JVM's wait queues on one backend, one for each key. Only the front of a key's queue talks to the store. An
 * exclusive holder stays at the head; one that shares steps aside, so that the next can ask.
 */
final class LocalWaitQueues {

    private static final int READERS_AT_ONCE = 64;

    private final LocalQueue<Acquisition> queue = new LocalQueue<>();
    private final Map<String, Acquisition> aside = new ConcurrentHashMap<>();

    LocalQueue.Place join(Acquisition member, int maxBehind) {
        return queue.join(member.claim().key(), member, maxBehind);
    }

    /** Keeps track of a claim that is about to leave its queue, or never had a place in it. */
    void keepAside(Acquisition member) {
        aside.put(member.claim().owner(), member);
    }

    /** Takes the claim out of its queue, and returns those whose turn has come. */
    List<Acquisition> stepOut(Acquisition member) {
        queue.leave(member.claim().key(), member);
        return due(member.claim().key());
    }

    /** As {@link #stepOut}, and forgets the claim. */
    List<Acquisition> leave(Acquisition member) {
        if (member.claim().shares()) {
            aside.remove(member.claim().owner());
        }
        return stepOut(member);
    }

    /** Returns those at the front that have yet to ask. */
    List<Acquisition> due(String key) {
        List<Acquisition> front = front(key);
        front.removeIf(member -> !member.isInLine());
        return front;
    }

    List<Acquisition> front(String key) {
        return queue.front(key, member -> member.claim().limit() == Claim.READER, READERS_AT_ONCE);
    }

    @Nullable
    Acquisition head(String key) {
        return queue.head(key).orElse(null);
    }

    /** Returns who comes next, if this claim heads its queue. */
    @Nullable
    Acquisition behind(Acquisition head) {
        List<Acquisition> two = queue.front(head.claim().key(), member -> true, 2);
        return two.size() == 2 && two.get(0).equals(head) ? two.get(1) : null;
    }

    int length(String key) {
        return queue.length(key);
    }

    // These look at the queue first, since a claim is kept aside before it steps out.

    Optional<Acquisition> find(Claim claim) {
        return front(claim.key()).stream()
                .filter(member -> member.isKnownAs(claim.owner()))
                .findFirst()
                .or(() -> Optional.ofNullable(aside.get(claim.owner())));
    }

    List<Acquisition> members() {
        List<Acquisition> members = new ArrayList<>(queue.members());
        members.addAll(aside.values());
        return members;
    }

    boolean isEmpty() {
        return queue.isEmpty() && aside.isEmpty();
    }
}
