package io.lockonce.support.messaging.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.Consumer;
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
        consumer.subscribe(List.of(PARTITION.topic()));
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
}
