package io.lockonce.samples.flashsale.queued;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lockonce.lock.engine.EngineSettings;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.local.LocalLockBackend;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;

class SnowflakeIdsTest {

    private final LocalLockBackend store = new LocalLockBackend();
    private final List<AutoCloseable> resources = new ArrayList<>();

    @AutoClose("shutdown")
    private final EmbeddedDatabase database = new EmbeddedDatabaseBuilder()
            .setType(EmbeddedDatabaseType.H2)
            .generateUniqueName(true)
            .addScript("schema.sql")
            .build();

    private volatile Instant now = Instant.parse("2026-06-01T00:00:00Z");

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable resource : resources) {
            resource.close();
        }
    }

    @Test
    void twoInstancesInOneMillisecondNeverGiveTheSameId() {
        List<SnowflakeIds> instances = List.of(instance(), instance());

        assertThat(IntStream.range(0, 10_000)
                        .mapToObj(i -> instances.get(i % 2).next())
                        .flatMapToLong(OptionalLong::stream))
                .hasSize(2 * 4_096)
                .doesNotHaveDuplicates();
    }

    @Test
    void noIdIsGivenWhileTheClockIsBehindTheLastOne() {
        SnowflakeIds ids = instance();
        long first = ids.next().orElseThrow();

        now = now.minusMillis(1);
        assertThat(ids.next()).isEmpty();
        now = now.plusMillis(1);
        assertThat(ids.next().orElseThrow()).isGreaterThan(first);
    }

    @Test
    void aNumberIsNotTakenOverWhileTheClockIsBehindItsLastHolders() {
        SnowflakeIds first = instance();
        assertThat(workerOf(first)).isZero();
        first.stop();
        await().until(() -> holders().isEmpty());

        assertThat(workerOf(instance())).isOne();
        now = now.plusSeconds(21);
        await().until(() -> holders().isEmpty());
        assertThat(workerOf(instance())).isZero();
    }

    @Test
    void aNumberIsNotUsedAfterItsLeaseIsLost() {
        SnowflakeIds ids = instance();
        assertThat(workerOf(ids)).isZero();

        store.revoke("id-worker#0", holders().get(0));

        await().until(() -> ids.next().isEmpty());
        ids.keepLease();
        assertThat(workerOf(ids)).isOne();
    }

    @Test
    void noIdIsGivenPastTheReservedTime() {
        SnowflakeIds ids = instance();

        now = now.plusSeconds(21);
        assertThat(ids.next()).isEmpty();
        ids.keepLease();
        assertThat(workerOf(ids)).isZero();
    }

    private List<String> holders() {
        return store.inspect("id-worker#0").toCompletableFuture().join().holders();
    }

    private static long workerOf(SnowflakeIds ids) {
        return ids.next().orElseThrow() >> 12 & 1_023;
    }

    private SnowflakeIds instance() {
        LockEngine engine = LockEngine.builder(store.peer())
                .settings(new EngineSettings(Duration.ZERO, Duration.ofSeconds(2), 10, true, Duration.ZERO))
                .build();
        resources.add(engine);
        SnowflakeIds ids = new SnowflakeIds(engine, JdbcClient.create(database), () -> now);
        ids.start();
        return ids;
    }
}
