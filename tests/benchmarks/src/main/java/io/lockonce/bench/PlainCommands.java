package io.lockonce.bench;

import io.lettuce.core.RedisClient;
import io.lettuce.core.api.StatefulRedisConnection;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/**
 * Clients that take turns to send the simplest read, each on its own thread and connection. It shows what more clients
 * cost on this machine with no lock in the store.
 */
final class PlainCommands implements ScalingWorkload {

    private static final int AT_ONCE = 5;
    private static final long ROUND_MILLIS = 200;

    private record Reader(Runnable read, AutoCloseable connection) {}

    private final Semaphore turns = new Semaphore(AT_ONCE, true);
    private final AtomicInteger reads = new AtomicInteger();
    private final List<Reader> readers;
    private final List<Thread> threads;

    private volatile boolean closing;

    private PlainCommands(Supplier<Reader> connect, int clients) {
        readers = Stream.generate(connect).limit(clients).toList();
        threads = readers.stream().map(reader -> new Thread(() -> read(reader))).toList();
        threads.forEach(Thread::start);
    }

    static PlainCommands onRedis(RedisEngines redis, int clients) {
        RedisClient client = (RedisClient) redis.factory().getRequiredNativeClient();
        return new PlainCommands(
                () -> {
                    StatefulRedisConnection<String, String> connection = client.connect();
                    return new Reader(() -> connection.sync().get("absent"), connection);
                },
                clients);
    }

    static PlainCommands onDatabase(JdbcEngines database, int clients) {
        new JdbcTemplate(database.pool()).execute("CREATE TABLE IF NOT EXISTS plain (id INT PRIMARY KEY)");
        return new PlainCommands(
                () -> {
                    SingleConnectionDataSource connection =
                            new SingleConnectionDataSource(database.pool().getJdbcUrl(), true);
                    JdbcTemplate jdbc = new JdbcTemplate(connection);
                    return new Reader(() -> jdbc.queryForList("SELECT id FROM plain WHERE id = ?", 1), connection);
                },
                clients);
    }

    @Override
    public void warmUp() throws InterruptedException {
        while (reads.get() < 100 * readers.size()) {
            Thread.sleep(ROUND_MILLIS);
        }
    }

    @Override
    public void round(Meter meter) throws Exception {
        meter.measure(() -> {
            reads.set(0);
            Thread.sleep(ROUND_MILLIS);
            return reads.get();
        });
    }

    @Override
    public void close() throws Exception {
        closing = true;
        for (Thread thread : threads) {
            thread.join();
        }
        for (Reader reader : readers) {
            reader.connection.close();
        }
    }

    private void read(Reader reader) {
        while (!closing) {
            turns.acquireUninterruptibly();
            reader.read.run();
            turns.release();
            reads.incrementAndGet();
        }
    }
}
