package io.lockonce.bench;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.test.server.ChildProcess;
import io.lockonce.test.server.RedisServer;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Holds many locks for longer than their lease, and prints what that costs as a row of a table. */
final class ManyLocks {

    private static final Duration HOLD = Duration.ofSeconds(35);

    private ManyLocks() {}

    static String table() {
        StringBuilder table = new StringBuilder("""
                | locks held | lost | threads | heap for each | CPU in all |
                | ---: | ---: | ---: | ---: | ---: |
                """);
        for (int count : List.of(10_000, 100_000)) {
            try (RedisServer redis = RedisServer.start();
                    ChildProcess holder =
                            Row.jvm(ManyLocks.class, String.valueOf(redis.port()), String.valueOf(count))) {
                table.append(Row.lineAfter(Load.RESULT, holder.awaitSuccess())).append('\n');
            }
        }
        return table.toString();
    }

    /** Takes the port of Redis, and the number of locks. */
    public static void main(String[] args) throws InterruptedException {
        int count = Integer.parseInt(args[1]);
        try (LockEngine locks = LockClients.redis(args[0])) {
            for (int i = 0; i < 50_000; i++) {
                locks.execute("warm-up", LockHandle::key);
            }
            List<LockHandle> held = new ArrayList<>(count);
            long heapBefore = liveHeap();
            long cpu = -cpuMillis();
            for (int i = 0; i < count; i++) {
                held.add(locks.acquire(LockRequest.of("order:" + i)));
            }
            Thread.sleep(HOLD.toMillis());
            cpu += cpuMillis();
            long heap = liveHeap() - heapBefore;
            int threads = ManagementFactory.getThreadMXBean().getPeakThreadCount();
            long lost = held.stream().filter(lock -> !lock.isHeld()).count();
            cpu -= cpuMillis();
            held.forEach(LockHandle::close);
            cpu += cpuMillis();
            System.out.printf(
                    Locale.ROOT,
                    "%s| %,d | %d | %d | %d bytes | %.1f s |%n",
                    Load.RESULT,
                    count,
                    lost,
                    threads,
                    heap / count,
                    cpu / 1e3);
        }
    }

    private static long liveHeap() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    private static long cpuMillis() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis();
    }
}
