package io.lockonce.faults;

import static org.awaitility.Awaitility.await;

import io.lockonce.test.server.DatabaseServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.util.FileSystemUtils;

/** Three workers on one backend, with a database for the data that they guard. */
final class Run implements AutoCloseable {

    /** A lease, and the time for a client to give up on a silent server, reconnect, and wait its turn. */
    private static final Duration RECOVERY = Backend.LEASE.plusSeconds(5);

    private static final Set<String> BUSY_KEYS = Set.of("a", "b", "c", "hot");

    final History history = new History();
    final List<WorkerProcess> workers = new ArrayList<>();
    Servers store;

    /** The longest that the busy keys took to be held again after a healing. */
    long slowestRecovery;

    /** The same, counted from the end of the grace period where a fault starts one. */
    long slowestPastGrace;

    private final Backend backend;
    private final Random random;
    private final boolean recordInTransaction;
    private final Path folder = Files.createTempDirectory("lockonce-faults");
    private final DatabaseServer server = DatabaseServer.postgres();
    private final String url = server.newDatabase();
    private final JdbcClient database = JdbcClient.create(new DriverManagerDataSource(url));
    private final Map<String, Long> lastEntry = new HashMap<>();
    private int lives;
    private WorkerProcess struck;

    /** The worker that the next fault must strike, or null for any. */
    private WorkerProcess chosen;

    Run(Backend backend, long seed, boolean recordInTransaction) throws IOException {
        this.backend = backend;
        this.recordInTransaction = recordInTransaction;
        random = new Random(seed);
    }

    void start() {
        store = backend.start.get();
        new ResourceDatabasePopulator(
                        new ClassPathResource("io/lockonce/lock/jdbc/fence-schema-postgresql.sql"),
                        new ClassPathResource("io/lockonce/idempotent/schema-postgresql.sql"),
                        new ClassPathResource("guarded-data.sql"))
                .execute(new DriverManagerDataSource(url));
        Stream.generate(this::newWorker).limit(3).forEach(workers::add);
        workers.forEach(WorkerProcess::awaitReady);
        awaitProgress(BUSY_KEYS, System.nanoTime(), Duration.ofMinutes(1));
    }

    /** Returns every fault that this backend can meet. */
    List<InjectableFault> faults() {
        List<InjectableFault> faults = new ArrayList<>(List.of(
                onWorker("worker killed", this::replace),
                onWorker("worker crashed after an effect", worker -> {
                    worker.send(Worker.Order.CRASH_AFTER_EFFECT);
                    await().pollInSameThread().atMost(Duration.ofMinutes(1)).until(() -> !worker.process.isAlive());
                    return replace(worker);
                }),
                onWorker("worker paused", worker -> {
                            worker.process.pause();
                            return worker.process::resume;
                        })
                        .with(History.Effect.FREEZES_WORKER),
                onNetwork("partition", Worker.Order.STALL),
                onNetwork("requests held back", Worker.Order.STALL_REQUESTS),
                onNetwork("replies held back", Worker.Order.STALL_REPLIES),
                onNetwork("connections cut", Worker.Order.CUT),
                onNetwork("delay", Worker.Order.DELAY),
                onWorker("replies lost", worker -> {
                    worker.order(Worker.Order.STALL_REPLIES);
                    return () -> Stream.of(Worker.Order.CUT, Worker.Order.HEAL).forEach(worker::order);
                })));
        faults.addAll(Stream.of("worker killed", "worker paused", "partition")
                .map(name -> onLeader(name, faults))
                .toList());
        faults.add(onDatabase("database paused", server::pause));
        faults.add(onDatabase("database crashed", () -> {
            server.restart();
            return () -> {};
        }));
        store.faults()
                .forEach(fault ->
                        faults.add(backend == Backend.RECORDS ? fault.with(History.Effect.DISCONNECTS_ALL) : fault));
        return faults;
    }

    /** Injects each fault once, in an order and for times that the seed decides. */
    void inject(List<InjectableFault> faults) throws InterruptedException {
        inject(faults, () -> false);
    }

    /** The same, but stops as soon as there has been enough. */
    void inject(List<InjectableFault> faults, BooleanSupplier enough) throws InterruptedException {
        List<InjectableFault> shuffled = new ArrayList<>(faults);
        Collections.shuffle(shuffled, random);
        for (InjectableFault fault : shuffled) {
            if (enough.getAsBoolean()) {
                return;
            }
            inject(
                    fault,
                    Duration.ofMillis(
                            random.nextInt(4) == 0
                                    ? Backend.LEASE.toMillis() + random.nextInt(1_500)
                                    : random.nextInt(800)));
        }
    }

    void inject(InjectableFault fault, Duration time) throws InterruptedException {
        struck = null;
        long from = System.nanoTime();
        Runnable heal = fault.inject().apply(random);
        Thread.sleep(time.toMillis());
        heal.run();
        long to = System.nanoTime();
        String survivor = workers.contains(struck) ? struck.name : null;
        History.Fault healed = new History.Fault(fault.name(), survivor, fault.effects(), from, to);
        history.faults.add(healed);
        Duration recovery = RECOVERY.plusNanos(healed.over() - to);
        awaitProgress(BUSY_KEYS, to, recovery);
        slowestRecovery = Math.max(slowestRecovery, System.nanoTime() - to);
        slowestPastGrace = Math.max(slowestPastGrace, System.nanoTime() - healed.over());
        awaitProgress(survivor == null ? Set.of() : Set.of(survivor), to, RECOVERY);
        // These also wait for a pool to reconnect, and for the work of whoever held on through the fault.
        Set<String> work = new HashSet<>(Set.of("acknowledged", "reply", Workload.SHARED_KEY));
        work.removeIf(kind -> kind.equals(Workload.SHARED_KEY) && !lastEntry.containsKey(kind));
        awaitProgress(work, to, recovery.plus(RECOVERY));
        work.stream()
                .filter(kind -> lastEntry.getOrDefault(kind, to) <= to)
                .forEach(kind -> history.surprises.add("no new \"" + kind + "\" after " + fault.name()));
    }

    /** Stops the work and checks the history. The JVMs stay up, so that a leaked lock is still renewed and seen. */
    List<String> finish() throws InterruptedException {
        // Waits until locks left by the faults have expired. Later ones must go by release, before a lease ends.
        Thread.sleep(Backend.LEASE.plusSeconds(1).toMillis());
        workers.forEach(worker -> worker.send(Worker.Order.REST));
        workers.forEach(WorkerProcess::awaitReady);
        long deadline = System.nanoTime() + Backend.LEASE.dividedBy(3).toNanos();
        while (!store.locks().isEmpty() && System.nanoTime() < deadline) {
            Thread.sleep(100);
        }
        history.leftovers.addAll(store.locks());
        history.counter =
                database.sql("SELECT value FROM counter").query(Long.class).single();
        history.committed.addAll(database.sql("SELECT id, token, value FROM increment ORDER BY position")
                .query(History.Increment.class)
                .list());
        history.effects.addAll(database.sql("SELECT key, receipt FROM payment")
                .query(History.Payment.class)
                .list());
        history.leaderWrites.addAll(database.sql("SELECT token FROM leader_write ORDER BY position")
                .query(Long.class)
                .list());
        if (history.terms.isEmpty()) {
            history.surprises.add("nobody was elected");
        }
        return Checker.violations(history, RECOVERY, BUSY_KEYS);
    }

    /** Gives up quietly, since the checker reports it. */
    private void awaitProgress(Set<String> keysOrWorkers, long since, Duration patience) {
        while (System.nanoTime() - since < patience.toNanos()
                && !keysOrWorkers.stream().allMatch(key -> lastEntry.getOrDefault(key, since) > since)) {
            LockSupport.parkNanos(20_000_000);
            workers.forEach(WorkerProcess::read);
        }
    }

    /** A fault of the database, with its guarded data and any records. A worker cannot start while it lasts. */
    private InjectableFault onDatabase(String name, Supplier<Runnable> inject) {
        return new InjectableFault(name, Set.of(History.Effect.DISCONNECTS_ALL), chance -> {
            workers.forEach(WorkerProcess::awaitReady);
            return inject.get();
        });
    }

    /** Returns the worker's fault of that name, for the elected worker, and for longer than a lease. */
    private InjectableFault onLeader(String name, List<InjectableFault> faults) {
        InjectableFault fault = faults.stream()
                .filter(each -> each.name().equals(name))
                .findFirst()
                .orElseThrow();
        return new InjectableFault(
                "elected " + name.replace("partition", "worker cut off"), fault.effects(), chance -> {
                    workers.forEach(WorkerProcess::awaitReady);
                    chosen = await().pollInSameThread()
                            .atMost(Duration.ofSeconds(30))
                            .until(this::leader, Objects::nonNull);
                    Runnable heal = fault.inject().apply(chance);
                    LockSupport.parkNanos(Backend.LEASE.plusSeconds(1).toNanos());
                    return heal;
                });
    }

    private WorkerProcess leader() {
        workers.forEach(WorkerProcess::read);
        return workers.stream()
                .filter(worker -> history.terms.stream()
                        .anyMatch(term ->
                                term.to() == Long.MAX_VALUE && term.worker().equals(worker.name)))
                .findFirst()
                .orElse(null);
    }

    private InjectableFault onNetwork(String name, Worker.Order order) {
        return onWorker(name, worker -> {
            worker.order(order);
            return () -> worker.order(Worker.Order.HEAL);
        });
    }

    private InjectableFault onWorker(String name, Function<WorkerProcess, Runnable> inject) {
        return new InjectableFault(name, chance -> {
            WorkerProcess worker = chosen != null ? chosen : InjectableFault.any(workers, chance);
            chosen = null;
            worker.awaitReady();
            struck = worker;
            return inject.apply(worker);
        });
    }

    private Runnable replace(WorkerProcess worker) {
        worker.close();
        workers.set(workers.indexOf(worker), newWorker());
        return () -> {};
    }

    private WorkerProcess newWorker() {
        try {
            Path own = Files.createDirectory(folder.resolve("worker-" + lives++));
            List<String> arguments = List.of(
                    backend.name(),
                    store.address(),
                    url,
                    own.toString(),
                    String.valueOf(random.nextLong()),
                    String.valueOf(recordInTransaction));
            return new WorkerProcess(own, arguments, history, lastEntry);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() throws IOException {
        workers.forEach(WorkerProcess::close);
        if (store != null) {
            store.close();
        }
        server.close();
        FileSystemUtils.deleteRecursively(folder);
    }
}
