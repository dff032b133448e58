package io.lockonce.samples.flashsale.queued;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Profile;
import org.springframework.dao.DataAccessException;
import org.springframework.data.domain.Range;
import org.springframework.data.redis.connection.stream.Consumer;
import org.springframework.data.redis.connection.stream.MapRecord;
import org.springframework.data.redis.connection.stream.PendingMessage;
import org.springframework.data.redis.connection.stream.ReadOffset;
import org.springframework.data.redis.connection.stream.RecordId;
import org.springframework.data.redis.connection.stream.StreamOffset;
import org.springframework.data.redis.connection.stream.StreamReadOptions;
import org.springframework.data.redis.core.StreamOperations;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Every instance writes orders from the stream. An entry is acknowledged only after its order has been committed. */
@Component
@Profile("queued")
class OrderConsumer {

    static final String GROUP = "order-writers";

    private static final Logger log = LoggerFactory.getLogger(OrderConsumer.class);
    private static final int BATCH = 50;

    private final String name = UUID.randomUUID().toString();
    private final StreamOperations<String, String, String> stream;
    private final Orders orders;
    private final Duration takeOverAfter;

    OrderConsumer(StringRedisTemplate redis, Orders orders, @Value("${flash.take-over-after}") Duration takeOverAfter) {
        stream = redis.opsForStream();
        this.orders = orders;
        this.takeOverAfter = takeOverAfter;
    }

    @Scheduled(fixedDelay = 50)
    @SuppressWarnings("unchecked") // The offsets are variable arguments of a generic type.
    void readNew() {
        inGroup(() -> write(Objects.requireNonNull(stream.read(
                Consumer.from(GROUP, name),
                StreamReadOptions.empty().count(BATCH),
                StreamOffset.create(RedisStock.STREAM, ReadOffset.lastConsumed())))));
    }

    /** Takes the entries that were read and not acknowledged: their consumer has died, is slow, or has failed. */
    @Scheduled(fixedDelay = 1_000)
    void takeOver() {
        inGroup(() -> {
            RecordId[] idle = stream.pending(RedisStock.STREAM, GROUP, Range.unbounded(), 10 * BATCH).stream()
                    .filter(entry -> entry.getElapsedTimeSinceLastDelivery().compareTo(takeOverAfter) >= 0)
                    .map(PendingMessage::getId)
                    .toArray(RecordId[]::new);
            if (idle.length > 0) {
                write(stream.claim(RedisStock.STREAM, GROUP, name, takeOverAfter, idle));
            }
        });
    }

    private void write(List<MapRecord<String, String, String>> entries) {
        for (MapRecord<String, String, String> entry : entries) {
            Map<String, String> fields = entry.getValue();
            try {
                orders.write(new Order(
                        Long.parseLong(fields.get("id")),
                        Long.parseLong(fields.get("sale")),
                        Objects.requireNonNull(fields.get("buyer"))));
                stream.acknowledge(GROUP, entry);
                stream.delete(entry);
            } catch (RuntimeException e) {
                log.warn("Order {} was not written, and will be tried again", fields.get("id"), e);
            }
        }
    }

    /** The group is missing at the first start, and after Redis has lost its data. */
    private void inGroup(Runnable step) {
        try {
            step.run();
        } catch (DataAccessException e) {
            if (!says("NOGROUP", e)) {
                throw e;
            }
            createGroup();
        }
    }

    private void createGroup() {
        try {
            stream.createGroup(RedisStock.STREAM, ReadOffset.from("0"), GROUP);
        } catch (DataAccessException e) {
            if (!says("BUSYGROUP", e)) {
                throw e;
            }
        }
    }

    private static boolean says(String code, DataAccessException failure) {
        return String.valueOf(failure.getMostSpecificCause().getMessage()).startsWith(code);
    }
}
