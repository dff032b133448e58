package io.lockonce.bench;

import io.lockonce.bench.Contender.Store;
import io.lockonce.lock.engine.LockEngine;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;

/**
 * The rows of the scaling table that run on one server.
 *
 * @param connect makes the fixture that the rows share, from the server's port or JDBC URL
 */
record ScalingSuite<F>(String title, Store store, Function<String, F> connect, List<ScalingRow<F>> rows) {

    private static final ScalingRow<Supplier<LockEngine>> PERMITS_OF_MANY_CLIENTS = new ScalingRow<>(
            LockShape.PERMITS.title,
            40,
            "clients",
            "cycle",
            (connect, n) -> new LockCrowd(connect, LockShape.PERMITS, n, 1));

    static final List<ScalingSuite<?>> ALL = List.of(
            new ScalingSuite<>(
                    "Redis",
                    Store.REDIS,
                    port -> () -> LockClients.redis(port),
                    join(lockRows(1_000), List.of(PERMITS_OF_MANY_CLIENTS))),
            new ScalingSuite<>("PostgreSQL", Store.POSTGRESQL, ScalingSuite::jdbcClients, lockRows(1_000)),
            // One ZooKeeper session is limited to about 7,000 keys.
            new ScalingSuite<>("ZooKeeper", Store.ZOOKEEPER, port -> () -> LockClients.zooKeeper(port), lockRows(200)),
            new ScalingSuite<>("Redis", Store.REDIS, IdempotentWorkloads::onRedis, recordRows()),
            new ScalingSuite<>(
                    "PostgreSQL",
                    Store.POSTGRESQL,
                    IdempotentWorkloads::onDatabase,
                    join(recordRows(), databaseRows())));

    /** Returns the first cells of the row. */
    String label(int index) {
        ScalingRow<F> row = rows.get(index);
        return String.format(
                Locale.ROOT,
                "| %s | %s | %,d and %,d %s | %s |",
                title,
                row.title(),
                row.usualSize(),
                row.usualSize() * ScalingRow.GROWTH,
                row.dimension(),
                row.unit());
    }

    /** Each client opens connections of its own beside the pool. A pool for each would exceed the server's limit. */
    private static Supplier<LockEngine> jdbcClients(String url) {
        DataSource pool = JdbcLockClients.pool(url);
        return () -> JdbcLockClients.engine(pool);
    }

    private static List<ScalingRow<Supplier<LockEngine>>> lockRows(int awaitedKeys) {
        List<ScalingRow<Supplier<LockEngine>>> rows = new ArrayList<>();
        for (LockShape shape : LockShape.values()) {
            rows.add(new ScalingRow<>(
                    shape.title,
                    100,
                    "keys",
                    "key",
                    (connect, n) -> new HeldKeys(connect.get(), shape.requestsFor(n))));
            rows.add(new ScalingRow<>(
                    shape.title,
                    16,
                    "waiters in one client",
                    "cycle",
                    (connect, n) -> new LockCrowd(connect, shape, 1, n)));
            rows.add(new ScalingRow<>(
                    shape.title, 8, "clients", "cycle", (connect, n) -> new LockCrowd(connect, shape, n, 1)));
        }
        rows.add(new ScalingRow<>(
                "Readers behind a writer", 128, "readers", "reader", QueuedWaiters::readersBehindWriter));
        rows.add(new ScalingRow<>("A waiter on each key", awaitedKeys, "keys", "waiter", QueuedWaiters::oneOnEachKey));
        return rows;
    }

    private static List<ScalingRow<IdempotentWorkloads>> recordRows() {
        return List.of(
                byCalls(Strategy.UNIQUE_KEY),
                byCalls(Strategy.TOKEN),
                new ScalingRow<>("Leased calls in progress", 40, "keys", "call", IdempotentWorkloads::inProgress),
                new ScalingRow<>(
                        "Duplicates of a running call", 40, "duplicates", "call", IdempotentWorkloads::duplicates),
                new ScalingRow<>("Payload", 200, "kB", "kB", IdempotentWorkloads::payload),
                new ScalingRow<>("Result", 50, "kB", "kB", IdempotentWorkloads::result));
    }

    private static List<ScalingRow<IdempotentWorkloads>> databaseRows() {
        List<ScalingRow<IdempotentWorkloads>> rows =
                new ArrayList<>(List.of(byCalls(Strategy.STATE_MACHINE), byCalls(Strategy.VERSION)));
        for (Strategy strategy : Strategy.values()) {
            rows.add(new ScalingRow<>(
                    strategy.title + ", in one transaction",
                    100,
                    "keys",
                    "call",
                    (workloads, n) -> workloads.callsInOneTransaction(strategy, n)));
        }
        return rows;
    }

    private static ScalingRow<IdempotentWorkloads> byCalls(Strategy strategy) {
        return new ScalingRow<>(strategy.title, 100, "keys", "call", (workloads, n) -> workloads.calls(strategy, n));
    }

    private static <T> List<T> join(List<T> first, List<T> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
