package io.lockonce.support.messaging.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a broker cannot easily be made to do. The ordinary cases run against a real one, in tests/listeners. */
class PostponingConsumerTest {
    private static final TopicPartition PARTITION = new TopicPartition("events", 0);

    private final MockConsumer<Object, Object> kafka = new MockConsumer<>("earliest");
    private final Consumer<Object, Object> consumer = PostponingConsumer.around(kafka, 3, 500);

    @BeforeEach
    void subscribe() {
        consumer.subscribe(List.of(PARTITION.topic()), new NoOpListener());
        kafka.rebalance(List.of(PARTITION));
        kafka.updateBeginningOffsets(Map.of(PARTITION, 0L));
    }

    @AfterEach
    void close() {
        consumer.close();
    }

    @Test
    void aCommitThatNamesNoOffsetsPassesNoEventThatWaits() {
        poll(0, 1, 2);
        PostponingConsumer.postpone(PARTITION, 1);

        consumer.commitSync();

        assertThat(committed()).isEqualTo(1);
    }

    @Test
    void anEventIsKeptWhileItsContainerIsPausedWithIt() {
        poll(0, 1);
        PostponingConsumer.postpone(PARTITION, 0);
        commit(2);
        awaitRedelivery();

        consumer.pause(List.of(PARTITION));
        poll();
        assertThat(committed()).isZero();

        consumer.resume(List.of(PARTITION));
        poll();
        assertThat(committed()).isEqualTo(2);
    }

    @Test
    void anEventCountsAsFailedAfterItsAttempts() {
        poll(0);

        for (int i = 0; i < 2; i++) {
            assertThat(PostponingConsumer.postpone(PARTITION, 0)).isTrue();
            awaitRedelivery();
        }

        assertThat(PostponingConsumer.postpone(PARTITION, 0)).isFalse();
    }

    @Test
    void aTryDoesNotCountWhileAnotherRecordHoldsUpThePartition() {
        poll(0, 1);
        PostponingConsumer.postpone(PARTITION, 0);
        commit(1);

        for (int i = 0; i < 3; i++) {
            await().pollInSameThread().until(() -> {
                consumer.seek(PARTITION, 1);
                return poll(1).contains(0L);
            });
            assertThat(PostponingConsumer.postpone(PARTITION, 0)).isTrue();
        }

        await().pollInSameThread().until(() -> poll().contains(0L) && !PostponingConsumer.postpone(PARTITION, 0));
    }

    @Test
    void anEventComesAgainThoughTheApplicationHasSoughtTheEnd() {
        poll(0, 1);
        PostponingConsumer.postpone(PARTITION, 0);

        consumer.seek(PARTITION, 2);

        await().pollInSameThread().until(() -> poll().contains(0L));
    }

    /** Spring Kafka repeats a commit that a rebalance has refused, if it gets the partition back. */
    @Test
    void aCommitThatIsRepeatedAfterARebalancePassesNoEventThatWaited() {
        poll(0, 1, 2);
        PostponingConsumer.postpone(PARTITION, 1);
        kafka.rebalance(List.of());
        kafka.rebalance(List.of(PARTITION));

        commit(3);

        assertThat(committed()).isEqualTo(1);
        assertThat(poll(1, 2)).contains(1L);
        poll();
        assertThat(committed()).isEqualTo(3);
    }

    @Test
    void aLateAcknowledgementPassesNoEventOfAPartitionThatHasMoved() {
        poll(0, 1, 2);
        PostponingConsumer.postpone(PARTITION, 1);
        commit(2);
        kafka.rebalance(List.of());

        commit(3);

        kafka.rebalance(List.of(PARTITION));
        assertThat(committed()).isEqualTo(1);
    }

    @Test
    void anEventThatAnotherConsumerHasFinishedWaitsNoLonger() {
        poll(0, 1, 2);
        PostponingConsumer.postpone(PARTITION, 1);
        kafka.rebalance(List.of());
        kafka.commitSync(Map.of(PARTITION, new OffsetAndMetadata(3)));
        kafka.rebalance(List.of(PARTITION));

        commit(4);

        assertThat(committed()).isEqualTo(4);
    }

    /** An error handler polls while it retries a batch, so the partition can move before the next try. */
    @Test
    void anEventOfAPartitionThatHasMovedIsLeftToItsNewConsumer() {
        commit(0);
        poll(0, 1);
        kafka.rebalance(List.of());

        assertThat(PostponingConsumer.postpone(PARTITION, 1)).isTrue();
        commit(2);

        kafka.rebalance(List.of(PARTITION));
        assertThat(committed()).isZero();
    }

    @Test
    void theApplicationCanReplayWhatIsDone() {
        poll(0, 1, 2);
        PostponingConsumer.postpone(PARTITION, 1);

        consumer.seek(PARTITION, 0);
        commit(3);

        assertThat(poll(0, 1, 2)).contains(0L, 2L);
    }

    @Test
    void aLogThatHasBeenCutHasNoRecordSkipped() {
        PostponedRecords left = waitingAt(100, 5);
        left.seek(5);
        assertThat(left.read(records(5, 6))).allMatch(record -> record.offset() == 5);

        assertThat(left.read(records(0, 1))).hasSize(2);
    }

    @Test
    void theNextConsumerGetsOnlyWhatWaitsAndWhatIsNew() {
        PostponedRecords left =
                PostponedRecords.from(waitingAt(5_000, 3, 4, 3_000).commit()).orElseThrow();

        assertThat(left.read(records(3, 4, 5))).map(ConsumerRecord::offset).containsExactly(3L, 4L);
        assertThat(left.shortcut()).hasValue(3_000);
        assertThat(left.read(records(3_000, 4_999, 5_000)))
                .map(ConsumerRecord::offset)
                .containsExactly(3_000L, 5_000L);
    }

    @Test
    void moreEventsThanTheMetadataHoldsAreAllDeliveredAgain() {
        long[] offsets = LongStream.range(0, 5_000).map(each -> each * 2).toArray();
        OffsetAndMetadata commit = waitingAt(10_000, offsets).commit();

        assertThat(commit.metadata()).hasSizeLessThan(4_096);
        assertThat(PostponedRecords.from(commit).orElseThrow().read(records(offsets)))
                .hasSameSizeAs(offsets);
    }

    @Test
    void metadataThatBelongsToAnotherOffsetIsIgnored() {
        String metadata = waitingAt(100, 50).commit().metadata();

        assertThat(PostponedRecords.from(new OffsetAndMetadata(5, metadata))).isEmpty();
        assertThat(PostponedRecords.from(new OffsetAndMetadata(50, metadata + ",-1")))
                .isEmpty();
    }

    @Test
    void anEventThatKafkaHasRemovedDoesNotHoldTheOffsetForEver() {
        PostponedRecords left = PostponedRecords.from(waitingAt(10, 3).commit()).orElseThrow();

        left.read(records(7));
        left.forgetDelivered();

        assertThat(left.commit().offset()).isEqualTo(10);
    }

    private static PostponedRecords waitingAt(long done, long... offsets) {
        PostponedRecords postponed = new PostponedRecords(offsets[0]);
        records(offsets).forEach(record -> postponed.postpone(record, 3));
        postponed.commitFor(new OffsetAndMetadata(done));
        return postponed;
    }

    private static List<ConsumerRecord<Object, Object>> records(long... offsets) {
        return LongStream.of(offsets)
                .mapToObj(offset -> new ConsumerRecord<Object, Object>(PARTITION.topic(), 0, offset, "key", "value"))
                .toList();
    }

    private List<Long> poll(long... arriving) {
        records(arriving).forEach(kafka::addRecord);
        List<Long> offsets = new ArrayList<>();
        consumer.poll(Duration.ZERO).forEach(record -> offsets.add(record.offset()));
        return offsets;
    }

    private void awaitRedelivery() {
        await().pollInSameThread().until(() -> !poll().isEmpty());
    }

    private void commit(long offset) {
        consumer.commitSync(Map.of(PARTITION, new OffsetAndMetadata(offset)));
    }

    private long committed() {
        return kafka.committed(Set.of(PARTITION)).get(PARTITION).offset();
    }

    private static final class NoOpListener implements ConsumerRebalanceListener {
        @Override
        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {}

        @Override
        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {}
    }
}
