package io.lockonce.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.Recorder;

/** The JVM of one row. It prints a line as the measuring starts, and one with the figures as it ends. */
final class Load {

    static final String MEASURING = "MEASURING";
    static final String RESULT = "RESULT ";

    private final Workload workload;
    private final Recorder waits = new Recorder(3);
    private final HolderCheck holders;
    private final List<AtomicLong> waitingSince = new ArrayList<>();

    private volatile long start = System.nanoTime();

    private Load(Workload workload) {
        this.workload = workload;
        holders = new HolderCheck(workload.oneKey);
    }

    /** Takes the workload, the contender, the server, and the seconds of warm-up and of measuring. */
    public static void main(String[] args) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            failure.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        Load load = new Load(Workload.valueOf(args[0]));
        List<Client> clients = new ArrayList<>();
        for (int i = 0; i < load.workload.clients; i++) {
            clients.add(Contender.valueOf(args[1]).connect(args[2]));
        }
        clients.forEach(load::startThreads);
        TimeUnit.SECONDS.sleep(Integer.parseInt(args[3]));
        load.measure(Integer.parseInt(args[4]));
        Runtime.getRuntime().halt(0);
    }

    private void startThreads(Client client) {
        for (int i = 0; i < workload.threadsEach; i++) {
            String prefix = "key-" + waitingSince.size() + "-";
            AtomicLong since = new AtomicLong(System.nanoTime());
            waitingSince.add(since);
            new Thread(() -> call(client, prefix, since)).start();
        }
    }

    private void call(Client client, String prefix, AtomicLong since) {
        Client.Work work = (lock, token) -> work(lock, token, since.get());
        for (long cycle = 0; ; cycle++) {
            since.lazySet(System.nanoTime());
            try {
                client.guard(workload.oneKey ? "hot" : prefix + cycle, work);
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }
    }

    private void work(String lock, long token, long since) {
        holders.enter(lock, token);
        waits.recordValue(waitedMicros(since));
        if (workload.workMillis > 0) {
            try {
                Thread.sleep(workload.workMillis);
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
        holders.leave(lock);
    }

    /** A wait that began during the warm-up counts from its end. */
    private long waitedMicros(long since) {
        long now = System.nanoTime();
        return Math.max(0, Math.min(now - since, now - start)) / 1_000;
    }

    private void measure(int seconds) throws InterruptedException {
        System.out.println(MEASURING);
        start = System.nanoTime();
        waits.reset();
        TimeUnit.SECONDS.sleep(seconds);
        Histogram seen = waits.getIntervalHistogram();
        long end = System.nanoTime();
        // A caller that is starved would otherwise never be counted.
        long stillWaiting = waitingSince.stream()
                .mapToLong(since -> waitedMicros(since.get()))
                .max()
                .orElse(0);
        System.out.println(RESULT + seen.getTotalCount() + " " + (end - start) + " " + seen.getValueAtPercentile(50)
                + " " + seen.getValueAtPercentile(99) + " " + Math.max(seen.getMaxValue(), stillWaiting));
    }
}
