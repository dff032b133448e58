package io.lockonce.idempotent;

import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Nested;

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
