package io.lockonce.support.messaging.kafka;

import io.lockonce.support.messaging.EarlyRetry;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The early events that wait in one partition, while the records behind them are handled.
 *
 * <p>The committed offset is that of the first one, so Kafka keeps them all. The commit's metadata lists the others and
 * tells how far the rest are done, so that the partition's next consumer skips those. A consumer that ignores the
 * metadata gets duplicates, and loses nothing.
 */
final class PostponedRecords {

    private static final Logger log = LoggerFactory.getLogger(PostponedRecords.class);
    private static final String MARK = "lockonce-waiting:";
    private static final int RADIX = Character.MAX_RADIX;

    /** A broker refuses more than 4,096 characters by default. */
    private static final int MAX_METADATA = 4_000;

    /** Fewer records than this are read and skipped sooner than a seek is done. */
    private static final int WORTH_A_SEEK = 1_000;

    /** About what a record takes in memory beside its key and value. */
    private static final int OVERHEAD_BYTES = 1_000;

    /** One event that waits. */
    static final class Entry {
        /** Null if it must be read from Kafka again. */
        private @Nullable ConsumerRecord<Object, Object> record;

        private EarlyRetry progress = new EarlyRetry(0, 0);
        private boolean delivered;
        private long bytes;

        EarlyRetry progress() {
            return progress;
        }

        /** Marks an idle event as delivered, and returns its record. */
        ConsumerRecord<Object, Object> deliver() {
            delivered = true;
            return Objects.requireNonNull(record);
        }
    }

    private final NavigableMap<Long, Entry> waiting = new TreeMap<>();
    private long bytes;

    /** The offset that the container would have committed. */
    private long done;

    /** No record below this offset is read, unless the consumer seeks. */
    private long next;

    /** A record below this offset that is read again is skipped, unless it waits. */
    private long skipBelow;

    /** The first record of the latest poll that has not waited. The container may not have come to it yet. */
    private long firstNew = Long.MAX_VALUE;

    /** The record that the container has gone back to, and has not passed since. -1 if there is none. */
    private long heldAt = -1;

    /** Takes the offset of the first event that waits. */
    PostponedRecords(long first) {
        done = first;
        next = first;
    }

    /** Returns what the partition's last consumer has left, if it had events that wait. */
    static Optional<PostponedRecords> from(@Nullable OffsetAndMetadata commit) {
        // A tool that moves offsets to another cluster keeps the metadata, which is then wrong.
        if (commit == null || !commit.metadata().matches(MARK + commit.offset() + "(,[0-9a-z]{1,8}+)++")) {
            return Optional.empty();
        }
        PostponedRecords left = new PostponedRecords(commit.offset());
        String[] steps = commit.metadata().split(",", -1);
        for (int i = 1; i < steps.length; i++) {
            left.waiting.put(left.done, new Entry());
            left.done += Long.parseLong(steps[i], RADIX);
        }
        left.skipBelow = left.done;
        return Optional.of(left);
    }

    /** As {@link #from(OffsetAndMetadata)}, for a partition that comes back to a consumer in which events waited. */
    static Optional<PostponedRecords> from(@Nullable OffsetAndMetadata commit, NavigableSet<Long> waited) {
        if (waited.isEmpty()) {
            return from(commit);
        }
        PostponedRecords left =
                from(commit).orElseGet(() -> new PostponedRecords(commit == null ? waited.first() : commit.offset()));
        // The commit knows best about those before its end.
        waited.tailSet(left.done).forEach(offset -> left.waiting.put(offset, new Entry()));
        return Optional.of(left);
    }

    /**
     * Returns what to commit. The metadata has the first offset, the step to each further one, and the step to the end
     * of what is done. If there are too many, the list ends early, and the rest would be delivered again.
     */
    OffsetAndMetadata commit() {
        if (waiting.isEmpty() || waiting.firstKey() >= done) {
            return new OffsetAndMetadata(done);
        }
        long last = waiting.firstKey();
        StringBuilder metadata = new StringBuilder(MARK).append(last);
        while (last < done && metadata.length() < MAX_METADATA) {
            Long following = waiting.higherKey(last);
            long offset = following == null ? done : Math.min(following, done);
            metadata.append(',').append(Long.toString(offset - last, RADIX));
            last = offset;
        }
        return new OffsetAndMetadata(waiting.firstKey(), metadata.toString());
    }

    /** Returns what to commit in place of this. After an event's later try, the container asks for an old offset. */
    OffsetAndMetadata commitFor(OffsetAndMetadata asked) {
        done = Math.max(done, asked.offset());
        OffsetAndMetadata own = commit();
        return own.offset() == asked.offset() && own.metadata().isEmpty() ? asked : own;
    }

    long bytes() {
        return bytes;
    }

    NavigableSet<Long> offsets() {
        return new TreeSet<>(waiting.keySet());
    }

    boolean contains(long offset) {
        return waiting.containsKey(offset);
    }

    /** Has the record wait, and returns false if it has had all its attempts. */
    boolean postpone(ConsumerRecord<Object, Object> record, int attempts) {
        Entry entry = waiting.getOrDefault(record.offset(), new Entry());
        // The event that it waits for may be behind the record that holds up the partition.
        boolean counts = heldAt <= record.offset() || entry.progress.count() == 0;
        if (counts && entry.progress.isLastOf(attempts)) {
            return false;
        }
        bytes -= entry.bytes;
        entry.bytes = (long) OVERHEAD_BYTES + record.serializedKeySize() + record.serializedValueSize();
        bytes += entry.bytes;
        entry.record = record;
        entry.progress =
                counts ? entry.progress.next() : new EarlyRetry(entry.progress.count(), System.currentTimeMillis());
        entry.delivered = false;
        waiting.put(record.offset(), entry);
        return true;
    }

    /** Forgets the events that were delivered again, and were neither postponed nor sought. Tells if there were any. */
    boolean forgetDelivered() {
        firstNew = Long.MAX_VALUE;
        heldAt = next > heldAt ? -1 : heldAt;
        waiting.values().forEach(entry -> bytes -= entry.delivered ? entry.bytes : 0);
        return waiting.values().removeIf(entry -> entry.delivered);
    }

    /** Returns the events that are in memory, and wait for their next try. */
    Stream<Entry> idle() {
        if (next <= heldAt) {
            // After a batch of these alone, the error handler would count the held record's tries from the start.
            return Stream.empty();
        }
        return waiting.values().stream().filter(entry -> entry.record != null && !entry.delivered);
    }

    /** Returns which of the records that Kafka has sent are to be delivered. */
    List<ConsumerRecord<Object, Object>> read(List<ConsumerRecord<Object, Object>> polled) {
        List<ConsumerRecord<Object, Object>> wanted = new ArrayList<>();
        for (ConsumerRecord<Object, Object> record : polled) {
            long offset = record.offset();
            if (offset < next) {
                // The consumer has gone back by itself, as it does when the log has been cut.
                rewind(offset);
            }
            forgetMissingBefore(record);
            next = offset + 1;
            Entry entry = waiting.get(offset);
            if (entry != null) {
                entry.record = record;
                entry.delivered = entry.progress.pauseMillis() <= 0;
                if (entry.delivered) {
                    wanted.add(record);
                }
            } else if (offset >= skipBelow) {
                firstNew = Math.min(firstNew, offset);
                wanted.add(record);
            }
        }
        return wanted;
    }

    private void forgetMissingBefore(ConsumerRecord<?, ?> record) {
        waiting.subMap(next, record.offset()).forEach((offset, entry) -> {
            if (entry.record == null) {
                log.error(
                        "The early event {}-{}@{} is gone. Kafka's retention or compaction has removed it.",
                        record.topic(),
                        record.partition(),
                        offset);
                entry.delivered = true;
            }
        });
    }

    /** Returns the offset to seek, if many records that are done lie ahead. */
    OptionalLong shortcut() {
        Long wanted = waiting.ceilingKey(next);
        long target = wanted == null ? skipBelow : Math.min(wanted, skipBelow);
        if (target - next < WORTH_A_SEEK) {
            return OptionalLong.empty();
        }
        next = target;
        return OptionalLong.of(target);
    }

    /** Notes a seek. An error handler that goes back to an event that has waited does not want the rest again. */
    void seek(long offset) {
        if (waiting.containsKey(offset)) {
            skipBelow = Math.min(done, firstNew);
            readAgainFrom(offset);
        } else {
            rewind(offset);
        }
    }

    /** Notes that the last seek has gone back to a record that the container has had, and could not finish. */
    void holdAt(long offset) {
        heldAt = offset;
    }

    /** Notes that every record from this offset on is to be delivered again. */
    void rewind(long offset) {
        done = Math.min(done, offset);
        skipBelow = 0;
        readAgainFrom(offset);
    }

    private void readAgainFrom(long offset) {
        next = offset;
        heldAt = -1;
        for (Entry entry : waiting.tailMap(offset).values()) {
            entry.record = null;
            entry.delivered = false;
        }
    }
}
