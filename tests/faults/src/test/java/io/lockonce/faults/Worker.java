package io.lockonce.faults;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.UnknownOutcome;
import io.lockonce.idempotent.internal.boot.IdempotencyAutoConfiguration;
import io.lockonce.lock.engine.EngineSettings;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.leader.LeaderElection;
import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.test.server.Relay;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcClientAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcTemplateAutoConfiguration;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** A JVM under test. It takes orders from a file, and reaches every server through a relay of its own. */
@ImportAutoConfiguration({
    DataSourceAutoConfiguration.class,
    DataSourceTransactionManagerAutoConfiguration.class,
    JdbcTemplateAutoConfiguration.class,
    JdbcClientAutoConfiguration.class,
    TransactionAutoConfiguration.class,
    IdempotencyAutoConfiguration.class
})
class Worker {

    enum Order {
        HEAL,
        STALL,
        STALL_REQUESTS,
        STALL_REPLIES,
        CUT,
        DELAY,
        CRASH_AFTER_EFFECT,
        MEASURE,
        REST
    }

    /**
     * Takes the backend, its address, the database's URL, the folder, the seed, and whether records join
     * transactions.
     */
    public static void main(String[] args) throws Exception {
        Path folder = Path.of(args[3]);
        Journal journal = new Journal(folder.resolve("journal"));
        Relay network = new Relay();
        Backend kind = Backend.valueOf(args[0]);
        LockBackend backend = kind.connect(args[1], network);
        // No interrupt, so that work goes on after a loss as it would after a pause, and meets the fence.
        LockEngine locks = LockEngine.builder(backend)
                .settings(new EngineSettings(Duration.ZERO, Backend.LEASE, 1_000, false, Duration.ZERO))
                .build();
        RedisConnectionFactory records = kind == Backend.RECORDS ? Backend.sentinels(args[1], network) : null;
        UnaryOperator<IdempotencyRequest> recording = records == null
                ? request -> request.transactional(Boolean.parseBoolean(args[5]))
                // Under a lease, only this promises one effect through a crash.
                : request -> request.transactional(false).onUnknownOutcome(UnknownOutcome.REJECT);
        ApplicationContext context = start(Backend.routed(args[2], network), records);
        Workload workload = new Workload(locks, journal, context, recording);
        AtomicBoolean resting = new AtomicBoolean();
        Random seeds = new Random(Long.parseLong(args[4]));
        List<Thread> threads = new ArrayList<>();
        for (Consumer<Random> step : workload.steps(backend.abilities().contains(Ability.SHARING))) {
            Random random = new Random(seeds.nextLong());
            threads.add(new Thread(() -> repeat(() -> step.accept(random), resting, journal)));
        }
        threads.forEach(Thread::start);
        Journal.Reader orders = new Journal.Reader(folder.resolve("orders"));
        workload.warm.await();
        LeaderElection election = LeaderWork.election(locks, journal, context, seeds.nextLong());
        election.start();
        journal.write("done");
        while (ProcessHandle.current()
                .parent()
                .filter(parent -> parent.pid() != 1)
                .isPresent()) {
            for (String[] order : orders.next().toList()) {
                obey(Order.valueOf(order[0]), network, workload, journal);
                if (order[0].equals(Order.REST.name())) {
                    resting.set(true);
                    election.stop();
                    for (Thread thread : threads) {
                        thread.join();
                    }
                    workload.payAllAgain();
                }
                journal.write("done");
            }
            workload.reportHungWaits();
            Thread.sleep(10);
        }
        Runtime.getRuntime().halt(1);
    }

    private static void obey(Order order, Relay network, Workload workload, Journal journal) {
        switch (order) {
            case HEAL, REST -> network.heal();
            case STALL -> network.stall();
            case STALL_REQUESTS -> network.stallRequests();
            case STALL_REPLIES -> network.stallReplies();
            case CUT -> network.cut();
            case DELAY -> network.delay(Duration.ofMillis(300));
            case CRASH_AFTER_EFFECT -> workload.crashAfterEffect = true;
            case MEASURE -> {
                System.gc();
                journal.write(
                        "gauge",
                        ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed(),
                        ManagementFactory.getThreadMXBean().getThreadCount(),
                        network.connections());
            }
        }
    }

    private static void repeat(Runnable step, AtomicBoolean resting, Journal journal) {
        while (!resting.get()) {
            try {
                step.run();
            } catch (RuntimeException | Error e) {
                Workload.report(e, journal);
                LockSupport.parkNanos(100_000_000);
            }
        }
    }

    /** The records are in the database, unless a Redis is given. */
    private static ApplicationContext start(String url, RedisConnectionFactory records) {
        return new SpringApplicationBuilder(Worker.class)
                .initializers(context -> {
                    if (records != null) {
                        context.getBeanFactory().registerSingleton("redisConnectionFactory", records);
                    }
                })
                .run(
                        "--lockonce.idempotent.store=" + (records == null ? "jdbc" : "redis"),
                        "--spring.application.name=worker",
                        "--spring.main.banner-mode=off",
                        "--spring.datasource.url=" + url,
                        "--spring.datasource.hikari.maximum-pool-size=3",
                        "--lockonce.idempotent.wait-time=100ms",
                        "--lockonce.idempotent.lease-time=1s");
    }
}
