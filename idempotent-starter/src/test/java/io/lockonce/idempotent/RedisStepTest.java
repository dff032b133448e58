package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

class RedisStepTest {

    @AutoClose
    private static final RedisServer PLAIN = RedisServer.start();

    @AutoClose
    private static final RedisServer EVICTING =
            RedisServer.start("--maxmemory", "100mb", "--maxmemory-policy", "volatile-lru");

    private static List<String> settings(String database, int port) {
        return List.of(
                "spring.datasource.url=jdbc:h2:mem:" + database,
                "lockonce.idempotent.store=redis",
                "lockonce.redis.url=redis://" + Loopback.HOST + ":" + port);
    }

    @Nested
    class WithTtls extends RemoteStepContract {

        @Override
        List<String> settings(IntUnaryOperator ports) {
            return RedisStepTest.settings("steps", ports.applyAsInt(PLAIN.port()));
        }

        @Override
        boolean isAtomic() {
            return false;
        }

        @Test
        void anUnfinishedRecordHasItsRetentionUnlessItBlocksAndACompletedOneLeavesNoListEntry() throws Exception {
            PLAIN.call("FLUSHALL");
            second.template.resolveAsNotRun(leaveUnknown(request()));
            String record = PLAIN.call("KEYS lockonce:idempotent:*").get(0);
            assertThat(Long.parseLong(PLAIN.call("PTTL " + record).get(0)))
                    .isBetween(Duration.ofDays(7).toMillis(), Duration.ofDays(8).toMillis());

            assertThatThrownBy(() -> steps(first, call -> call.outsideOnce("charge", String.class, this::timeOut)))
                    .isInstanceOf(SocketTimeoutException.class);
            assertThat(PLAIN.call("PTTL " + record)).containsExactly("-1");

            steps(first, call -> "given up");
            assertThat(PLAIN.call("KEYS *")).containsExactly(record);
        }
    }

    @Nested
    class UnderAVolatilePolicy extends StepContract {

        @Override
        List<String> settings(IntUnaryOperator ports) {
            return RedisStepTest.settings("evicting-steps", EVICTING.port());
        }

        @Test
        void anUnfinishedRecordHasNoTtlThatCouldGetItEvicted() {
            second.template.resolveAsNotRun(leaveUnknown(request()));

            assertThat(String.join("", EVICTING.call("INFO keyspace"))).contains("expires=0,");
        }
    }
}
