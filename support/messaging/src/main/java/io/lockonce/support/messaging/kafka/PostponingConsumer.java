package io.lockonce.support.messaging.kafka;

import io.lockonce.support.messaging.kafka.PostponedRecords.Entry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.ProxyFactory;

/**
 * Lets an early event wait while its container goes on with the records behind it. A later poll returns the event
 * again, and no commit passes it until then. So it needs no topic, copy or permission, and each try goes through the
 * container's own interceptors and error handler.
 *
 * <p>An event that was returned again is over when the container polls its partition once more, unless it has been
 * postponed or sought in between. A container that still holds records pauses its partitions first.
 *
 * <p>This is a proxy because the consumer's interface differs between the supported versions. Only the consumer's own
 * thread uses its state.
 */
public final class PostponingConsumer implements MethodInterceptor {

    private static final Logger log = LoggerFactory.getLogger(PostponingConsumer.class);
    private static final ThreadLocal<@Nullable PostponingConsumer> CURRENT = new ThreadLocal<>();
    private static final long MAX_BYTES = 32 << 20;

    /** Even a full poll has room for this fraction more, so that a backlog does not starve the events that wait. */
    private static final int EXTRA_DIVISOR = 10;

    private final Consumer<Object, Object> consumer;
    private final int attempts;
    private final int maxPollRecords;
    private final Map<TopicPartition, PostponedRecords> partitions = new HashMap<>();

    /**
     * The offsets of the events that waited in a partition when it was taken away. The container can still ask for a
     * commit past them: it repeats one that a rebalance has refused, and a listener may acknowledge late.
     */
    private final Map<TopicPartition, NavigableSet<Long>> moved = new HashMap<>();

    /** The partitions whose committed offset could be further on. */
    private final Set<TopicPartition> behind = new HashSet<>();

    private ConsumerRecords<Object, Object> lastPolled = ConsumerRecords.empty();

    private PostponingConsumer(Consumer<Object, Object> consumer, int attempts, int maxPollRecords) {
        this.consumer = consumer;
        this.attempts = attempts;
        this.maxPollRecords = maxPollRecords;
    }

    @SuppressWarnings("unchecked") // It has the type of its target.
    static Consumer<Object, Object> around(Consumer<Object, Object> consumer, int attempts, int maxPollRecords) {
        ProxyFactory proxy =
                new ProxyFactory(Consumer.class, new PostponingConsumer(consumer, attempts, maxPollRecords));
        proxy.setTarget(consumer);
        return (Consumer<Object, Object>) proxy.getProxy(Consumer.class.getClassLoader());
    }

    /** Has a record that this thread is handling come again. Returns false if it must count as failed instead. */
    public static boolean postpone(TopicPartition partition, long offset) {
        PostponingConsumer current = CURRENT.get();
        return current != null
                && current.lastPolledAt(partition, offset)
                        .map(record -> current.postpone(partition, record))
                        .orElse(false);
    }

    private Optional<ConsumerRecord<Object, Object>> lastPolledAt(TopicPartition partition, long offset) {
        return lastPolled.records(partition).stream()
                .filter(record -> record.offset() == offset)
                .findFirst();
    }

    private boolean postpone(TopicPartition partition, ConsumerRecord<Object, Object> record) {
        if (!consumer.assignment().contains(partition)) {
            // An error handler has polled between two tries. The partition's new consumer reads the event.
            moved.computeIfAbsent(partition, first -> new TreeSet<>()).add(record.offset());
            return true;
        }
        PostponedRecords own = partitions.computeIfAbsent(partition, first -> new PostponedRecords(record.offset()));
        if (!own.contains(record.offset())
                && partitions.values().stream()
                                .mapToLong(PostponedRecords::bytes)
                                .sum()
                        >= MAX_BYTES) {
            log.error(
                    "Too many early events wait in one consumer, so {}@{} counts as failed. Use a retry topic.",
                    partition,
                    record.offset());
            return false;
        }
        return own.postpone(record, attempts);
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        @Nullable Object[] arguments = call.getArguments();
        Object first = arguments.length == 0 ? null : arguments[0];
        switch (call.getMethod().getName()) {
            case "poll" -> {
                if (first instanceof Duration timeout) {
                    return poll(timeout);
                }
            }
            case "commitSync", "commitAsync" -> {
                if (first instanceof Map<?, ?> asked) {
                    arguments[0] = commitsFor(asked);
                } else if (!partitions.isEmpty()) {
                    commitPositions(call.getMethod().getName().equals("commitSync"), first);
                    return null;
                }
            }
            case "subscribe" -> {
                if (arguments.length > 1 && arguments[1] instanceof ConsumerRebalanceListener listener) {
                    arguments[1] = new Rebalances(listener);
                }
            }
            case "seek" -> {
                call.proceed();
                noteSeek((TopicPartition) Objects.requireNonNull(first), Objects.requireNonNull(arguments[1]));
                return null;
            }
            case "seekToBeginning" -> {
                Collection<?> named = (Collection<?>) Objects.requireNonNull(first);
                partitions.keySet().removeIf(partition -> named.isEmpty() || named.contains(partition));
            }
            case "close" -> CURRENT.remove();
            default -> {
                // Other threads call some of the rest, such as wakeup().
            }
        }
        return call.proceed();
    }

    private ConsumerRecords<Object, Object> poll(Duration timeout) {
        CURRENT.set(this);
        ConsumerRecords<Object, Object> records;
        if (partitions.isEmpty()) {
            records = consumer.poll(timeout);
        } else {
            commitWhatIsOver();
            long untilDue =
                    idle().mapToLong(entry -> entry.progress().pauseMillis()).reduce(timeout.toMillis(), Math::min);
            records = consumer.poll(Duration.ofMillis(Math.max(untilDue, 0)));
        }
        // A rebalance inside the poll may have changed the partitions.
        records = partitions.isEmpty() ? records : withPostponed(records);
        lastPolled = records.isEmpty() ? lastPolled : records;
        return records;
    }

    private void commitWhatIsOver() {
        Set<TopicPartition> paused = consumer.paused();
        Map<TopicPartition, OffsetAndMetadata> commits = new HashMap<>();
        partitions.forEach((partition, postponed) -> {
            boolean changed = !paused.contains(partition) && postponed.forgetDelivered();
            if (behind.remove(partition) || changed) {
                commits.put(partition, postponed.commit());
            }
        });
        if (!commits.isEmpty()) {
            consumer.commitAsync(
                    commits, (offsets, failure) -> behind.addAll(failure == null ? Set.of() : commits.keySet()));
        }
    }

    private Stream<Entry> idle() {
        Set<TopicPartition> paused = consumer.paused();
        return partitions.entrySet().stream()
                .filter(each -> !paused.contains(each.getKey()))
                .flatMap(each -> each.getValue().idle());
    }

    @SuppressWarnings("removal") // The other constructor is missing on Spring Boot 3.5.
    private ConsumerRecords<Object, Object> withPostponed(ConsumerRecords<Object, Object> polled) {
        Map<TopicPartition, List<ConsumerRecord<Object, Object>>> all = new LinkedHashMap<>();
        for (TopicPartition partition : polled.partitions()) {
            PostponedRecords postponed = partitions.get(partition);
            if (postponed == null) {
                all.put(partition, polled.records(partition));
            } else {
                all.put(partition, postponed.read(polled.records(partition)));
                postponed.shortcut().ifPresent(offset -> consumer.seek(partition, offset));
            }
        }
        List<Entry> due = idle().filter(entry -> entry.progress().pauseMillis() <= 0)
                .sorted(Comparator.comparingLong(entry -> entry.progress().sentAt()))
                .limit(Math.max(maxPollRecords - polled.count(), maxPollRecords / EXTRA_DIVISOR + 1))
                .toList();
        for (Entry entry : due) {
            ConsumerRecord<Object, Object> record = entry.deliver();
            all.computeIfAbsent(new TopicPartition(record.topic(), record.partition()), first -> new ArrayList<>())
                    .add(record);
        }
        all.values().removeIf(List::isEmpty);
        // A container and its error handler take a partition's records to be in order.
        all.replaceAll((partition, records) -> records.stream()
                .sorted(Comparator.comparingLong(ConsumerRecord::offset))
                .toList());
        return new ConsumerRecords<>(all);
    }

    private Map<TopicPartition, OffsetAndMetadata> commitsFor(Map<?, ?> asked) {
        Map<TopicPartition, OffsetAndMetadata> commits = new HashMap<>();
        asked.forEach((partition, offset) -> commits.put((TopicPartition) partition, (OffsetAndMetadata) offset));
        commits.keySet().removeAll(moved.keySet());
        partitions.forEach(
                (partition, own) -> commits.computeIfPresent(partition, (same, offset) -> own.commitFor(offset)));
        return commits;
    }

    /** Stands in for a commit that names no offsets, which a listener can make through its consumer. */
    private void commitPositions(boolean sync, @Nullable Object argument) {
        Map<TopicPartition, OffsetAndMetadata> positions = new HashMap<>();
        consumer.assignment().forEach(each -> positions.put(each, new OffsetAndMetadata(consumer.position(each))));
        if (!sync) {
            consumer.commitAsync(commitsFor(positions), (OffsetCommitCallback) argument);
        } else if (argument instanceof Duration timeout) {
            consumer.commitSync(commitsFor(positions), timeout);
        } else {
            consumer.commitSync(commitsFor(positions));
        }
    }

    private void noteSeek(TopicPartition partition, Object target) {
        PostponedRecords postponed = partitions.get(partition);
        if (postponed != null) {
            long offset = target instanceof OffsetAndMetadata commit ? commit.offset() : (Long) target;
            postponed.seek(offset);
            if (lastPolledAt(partition, offset).isPresent()) {
                postponed.holdAt(offset);
            }
        }
    }

    /** Takes over what waits in a partition with the partition. */
    private final class Rebalances implements ConsumerRebalanceListener {
        private final ConsumerRebalanceListener container;

        Rebalances(ConsumerRebalanceListener container) {
            this.container = container;
        }

        @Override
        public void onPartitionsAssigned(Collection<TopicPartition> assigned) {
            Map<TopicPartition, OffsetAndMetadata> commits = Map.of();
            try {
                commits = consumer.committed(Set.copyOf(assigned));
            } finally {
                for (TopicPartition partition : assigned) {
                    takeOver(partition, commits.get(partition));
                }
                container.onPartitionsAssigned(assigned);
            }
        }

        private void takeOver(TopicPartition partition, @Nullable OffsetAndMetadata commit) {
            PostponedRecords.from(commit, Objects.requireNonNullElseGet(moved.remove(partition), TreeSet::new))
                    .ifPresent(left -> partitions.put(partition, left));
        }

        private void giveUp(TopicPartition partition) {
            PostponedRecords own = partitions.remove(partition);
            if (own != null && !own.offsets().isEmpty()) {
                moved.put(partition, own.offsets());
            }
        }

        @Override
        public void onPartitionsRevoked(Collection<TopicPartition> revoked) {
            try {
                // The container commits here.
                container.onPartitionsRevoked(revoked);
            } finally {
                revoked.forEach(this::giveUp);
            }
        }

        @Override
        public void onPartitionsLost(Collection<TopicPartition> lost) {
            try {
                container.onPartitionsLost(lost);
            } finally {
                lost.forEach(this::giveUp);
            }
        }
    }
}
