package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

/** Both ways of recording, and both strategies on a row, on one database. */
abstract class DatabaseContract {

    /** Returns the server's port, and the URL of an empty database on it. */
    abstract Map.Entry<Integer, String> newDatabase();

    private static List<String> settings(Map.Entry<Integer, String> database, IntUnaryOperator ports) {
        int port = database.getKey();
        return List.of(
                "spring.datasource.url=" + database.getValue().replace(":" + port, ":" + ports.applyAsInt(port)));
    }

    @Nested
    class InTheTransaction extends TransactionContract {
        private final Map.Entry<Integer, String> database = newDatabase();

        @Override
        List<String> settings(IntUnaryOperator ports) {
            return DatabaseContract.settings(database, ports);
        }
    }

    @Nested
    class UnderALease extends LeaseContract {
        private final Map.Entry<Integer, String> database = newDatabase();

        @Override
        List<String> settings(IntUnaryOperator ports) {
            return DatabaseContract.settings(database, ports);
        }
    }

    @Nested
    class WithSteps extends RemoteStepContract {
        private final Map.Entry<Integer, String> database = newDatabase();

        @Override
        List<String> settings(IntUnaryOperator ports) {
            return DatabaseContract.settings(database, ports);
        }

        @Override
        boolean isAtomic() {
            return true;
        }

        @Test
        void thePurgeTakesAnUnfinishedCallAfterItsRetentionUnlessItBlocks() {
            first.jdbc.update("DELETE FROM lockonce_idempotency");
            second.template.resolveAsNotRun(leaveUnknown(with(IdempotencyRequest.ofKey(key, "goes on"))));
            UnfinishedCall blocked = leaveUnknown(request());

            age(Duration.ofDays(7));
            assertThat(listed()).hasSize(2);
            age(Duration.ofDays(2));

            try (RunningApplication purging = start(port -> port, "lockonce.idempotent.jdbc.purge-interval=1s")) {
                String count = "SELECT COUNT(*) FROM lockonce_idempotency";
                eventually().until(() -> purging.jdbc.queryForObject(count, Integer.class) == 1);
            }
            assertThat(listed()).containsExactly(blocked);
        }

        private void age(Duration by) {
            first.jdbc.update("UPDATE lockonce_idempotency SET expires_at = expires_at - ?", by.toMillis());
        }
    }

    @Nested
    class Transitions extends TransitionContract {
        private final Map.Entry<Integer, String> database = newDatabase();

        @Override
        List<String> settings(IntUnaryOperator ports) {
            return DatabaseContract.settings(database, ports);
        }
    }

    @Nested
    class Versions extends VersionContract {
        private final Map.Entry<Integer, String> database = newDatabase();

        @Override
        List<String> settings(IntUnaryOperator ports) {
            return DatabaseContract.settings(database, ports);
        }
    }
}
