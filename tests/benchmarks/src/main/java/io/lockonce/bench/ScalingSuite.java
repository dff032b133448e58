package io.lockonce.bench;

import io.lockonce.bench.Contender.Store;
import io.lockonce.lock.engine.LockEngine;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The rows of the scaling table that run on one server.
 *
 * @param connect makes the fixture that the rows share, from the server's port or JDBC URL
 */
record ScalingSuite<F>(String title, Store store, Function<String, F> connect, List<ScalingRow<F>> rows) {

    static final List<ScalingSuite<?>> ALL = List.of(
            new ScalingSuite<>("Redis", Store.REDIS, RedisEngines::on, redisLockRows()),
            new ScalingSuite<>(
                    "PostgreSQL", Store.POSTGRESQL, url -> new JdbcEngines(JdbcLockClients.pool(url)), jdbcLockRows()),
            new ScalingSuite<>(
                    "ZooKeeper", Store.ZOOKEEPER, port -> () -> LockClients.zooKeeper(port), zooKeeperLockRows()),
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

    private static List<ScalingRow<RedisEngines>> redisLockRows() {
        return join(
                lockRows(),
                List.of(
                        awaitedKeys(1_000, QueuedWaiters::oneOnEachKey),
                        byClients(LockShape.PERMITS, 40),
                        noLock(PlainCommands::onRedis)));
    }

    private static List<ScalingRow<JdbcEngines>> jdbcLockRows() {
        return join(
                lockRows(),
                List.of(
                        awaitedKeys(1_000, (connect, n) -> QueuedWaiters.oneOnEachKey(connect.vacuumed(), n)),
                        noLock(PlainCommands::onDatabase)));
    }

    /** One session is limited to about 7,000 keys. */
    private static List<ScalingRow<Supplier<LockEngine>>> zooKeeperLockRows() {
        return join(lockRows(), List.of(awaitedKeys(200, QueuedWaiters::oneOnEachKey)));
    }

    private static <C extends Supplier<LockEngine>> List<ScalingRow<C>> lockRows() {
        List<ScalingRow<C>> rows = new ArrayList<>();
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
            rows.add(byClients(shape, shape.contendingClients()));
        }
        rows.add(new ScalingRow<>(
                "Readers behind a writer", 128, "readers", "reader", QueuedWaiters::readersBehindWriter));
        return rows;
    }

    private static <C extends Supplier<LockEngine>> ScalingRow<C> byClients(LockShape shape, int usual) {
        return new ScalingRow<>(
                shape.title, usual, "clients", "cycle", (connect, n) -> new LockCrowd(connect, shape, n, 1));
    }

    private static <C> ScalingRow<C> noLock(BiFunction<C, Integer, ScalingWorkload> open) {
        return new ScalingRow<>("No lock, one plain read", 20, "clients", "read", open);
    }

    private static <C> ScalingRow<C> awaitedKeys(int usual, BiFunction<C, Integer, ScalingWorkload> open) {
        return new ScalingRow<>("A waiter on each key", usual, "keys", "waiter", open);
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
