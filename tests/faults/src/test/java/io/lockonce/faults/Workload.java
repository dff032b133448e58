package io.lockonce.faults;

import io.lockonce.idempotent.IdempotencyInProgressException;
import io.lockonce.idempotent.IdempotencyOutcomeUnknownException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.UnknownOutcome;
import io.lockonce.jdbc.SchemaMode;
import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockMode;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.lock.jdbc.Fence;
import io.lockonce.lock.spi.Claim;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.springframework.context.ApplicationContext;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.support.TransactionTemplate;

/** What a worker's threads do, and write down. */
final class Workload {

    static final List<String> EXCLUSIVE_KEYS = List.of("a", "b", "c");
    static final String SHARED_KEY = "shared";

    private static final Duration WAIT = Duration.ofSeconds(1);

    /** The promised two seconds, and two for a machine whose cores are all busy. */
    private static final Duration BOUND = WAIT.plusSeconds(4);

    /** When set, the next payment ends the JVM straight after its effect. */
    volatile boolean crashAfterEffect;

    /** Opens at the first acquisition. An earlier fault would measure the JVM's start, not its recovery. */
    final CountDownLatch warm = new CountDownLatch(1);

    private final long firstOrder = latestOrder() - 20;
    private final Map<Thread, Long> waitingSince = new ConcurrentHashMap<>();
    private final LockTemplate locks;
    private final Journal journal;
    private final JdbcClient database;
    private final TransactionTemplate transactions;
    private final Fence fence;
    private final IdempotencyTemplate idempotency;
    private final UnaryOperator<IdempotencyRequest> recording;

    Workload(
            LockTemplate locks,
            Journal journal,
            ApplicationContext context,
            UnaryOperator<IdempotencyRequest> recording) {
        this.locks = locks;
        this.journal = journal;
        this.recording = recording;
        database = context.getBean(JdbcClient.class);
        transactions = context.getBean(TransactionTemplate.class);
        idempotency = context.getBean(IdempotencyTemplate.class);
        fence = Fence.using(context.getBean(DataSource.class), SchemaMode.NEVER);
    }

    List<Consumer<Random>> steps(boolean sharing) {
        List<Consumer<Random>> steps = new ArrayList<>(Collections.nCopies(4, this::exclusive));
        steps.addAll(Collections.nCopies(3, this::handOff));
        steps.addAll(List.of(this::longHold, this::increment, this::pay));
        steps.addAll(Collections.nCopies(sharing ? 2 : 0, this::shared));
        return steps;
    }

    private void exclusive(Random random) {
        List<String> keys = Stream.generate(() -> InjectableFault.any(EXCLUSIVE_KEYS, random))
                .limit(random.nextInt(10) == 0 ? 2 : 1)
                .toList();
        hold(
                LockRequest.of(keys),
                (lock, stillHeld) -> LockSupport.parkNanos(random.nextInt(4) == 0 ? random.nextInt(500_000) : 0));
        LockSupport.parkNanos(random.nextInt(1_000_000));
    }

    /** Always has a waiter in this JVM, so the lock is mostly handed from thread to thread. */
    private void handOff(Random random) {
        hold(LockRequest.of("hot"), (lock, stillHeld) -> LockSupport.parkNanos(random.nextInt(200_000)));
    }

    private void shared(Random random) {
        LockRequest write = LockRequest.of(SHARED_KEY);
        hold(
                InjectableFault.any(
                        List.of(
                                write,
                                write.mode(LockMode.READ),
                                write.mode(LockMode.READ),
                                write.permits(2),
                                write.permits(3)),
                        random),
                (lock, stillHeld) -> LockSupport.parkNanos(random.nextInt(10_000_000)));
    }

    /** Often outlasts the lease, so that renewal and loss are at work whenever a fault comes. */
    private void longHold(Random random) {
        long until = System.nanoTime()
                + random.nextLong(Backend.LEASE.multipliedBy(2).toNanos());
        hold(LockRequest.of("long"), (lock, stillHeld) -> {
            while (System.nanoTime() < until && stillHeld.getAsBoolean()) {
                LockSupport.parkNanos(20_000_000);
            }
        });
    }

    /** Reads and writes in two transactions, so that only the lock and the fence prevent a write in between. */
    private void increment(Random random) {
        hold(LockRequest.of("counter"), (lock, stillHeld) -> {
            try {
                increment(lock, random.nextInt(random.nextInt(20) == 0 ? 1_500_000_000 : 10_000_000));
            } catch (LockLostException stale) {
                journal.write("fenced");
            }
        });
    }

    private void increment(LockHandle lock, long pauseNanos) {
        long value = transactions.execute(transaction -> {
            fence.check(lock);
            return database.sql("SELECT value FROM counter").query(Long.class).single();
        });
        LockSupport.parkNanos(pauseNanos);
        String id = UUID.randomUUID().toString();
        journal.write("attempted", id);
        transactions.executeWithoutResult(transaction -> {
            fence.check(lock);
            database.sql("UPDATE counter SET value = ?").param(value + 1).update();
            database.sql("INSERT INTO increment (id, token, value) VALUES (?, ?, ?)")
                    .params(id, lock.fencingToken(), value + 1)
                    .update();
        });
        journal.write("acknowledged", id, System.nanoTime());
    }

    /** Every worker draws from the same few recent orders, so most calls are duplicates. */
    private void pay(Random random) {
        pay("order-" + (latestOrder() - random.nextInt(20)));
        LockSupport.parkNanos(20_000_000);
    }

    /** Sends every order again, so that each one that a crash has cut short meets a duplicate. */
    void payAllAgain() {
        LongStream.rangeClosed(firstOrder, latestOrder())
                .filter(order -> IntStream.range(0, 100).noneMatch(tries -> pay("order-" + order)))
                .forEach(order -> journal.write("surprise", "order-" + order, "stays in progress"));
    }

    /** Records waits that are overdue. Others are recorded when they end, which a hung one never does. */
    void reportHungWaits() {
        long now = System.nanoTime();
        waitingSince.forEach((thread, asked) -> {
            if (now - asked > BOUND.toNanos() && waitingSince.remove(thread, asked)) {
                journal.write("refused", asked, now, BOUND.toNanos());
            }
        });
    }

    private static long latestOrder() {
        return System.nanoTime() / 200_000_000;
    }

    private boolean pay(String order) {
        IdempotencyRequest request = recording.apply(IdempotencyRequest.ofKey("pay", order));
        try {
            String receipt = idempotency.execute(request, String.class, () -> {
                String fresh = UUID.randomUUID().toString();
                database.sql("INSERT INTO payment VALUES (?, ?)")
                        .params(order, fresh)
                        .update();
                if (crashAfterEffect) {
                    Runtime.getRuntime().halt(1);
                }
                return fresh;
            });
            journal.write("reply", order, receipt, System.nanoTime());
            return true;
        } catch (IdempotencyInProgressException firstCallIsFrozen) {
            return false;
        } catch (IdempotencyOutcomeUnknownException firstCallWasCutShort) {
            if (request.settings().onUnknownOutcome() != UnknownOutcome.REJECT) {
                throw firstCallWasCutShort;
            }
            return true;
        }
    }

    static void report(Throwable failure, Journal journal) {
        if (lostItsDatabase(failure)) {
            journal.write("disconnected", System.nanoTime());
        } else {
            journal.write("surprise", failure, NestedExceptionUtils.getMostSpecificCause(failure));
        }
    }

    /** Tells whether a step failed because its connection to the data or the records broke, even at a commit. */
    static boolean lostItsDatabase(Throwable failure) {
        List<Throwable> causes =
                Stream.iterate(failure, Objects::nonNull, Throwable::getCause).toList();
        if (causes.stream().noneMatch(SQLException.class::isInstance)) {
            return failure instanceof IdempotencyStoreException;
        }
        // The states that begin with 57P are PostgreSQL's as it stops or starts.
        return causes.stream()
                .anyMatch(cause -> cause instanceof SQLException sql
                        && (String.valueOf(sql.getSQLState()).matches("08.*|57P.*")
                                || "Connection is closed".equals(sql.getMessage())));
    }

    private void hold(LockRequest request, BiConsumer<LockHandle, BooleanSupplier> work) {
        long asked = System.nanoTime();
        waitingSince.put(Thread.currentThread(), asked);
        LockHandle lock;
        try {
            lock = locks.acquire(request.waitTime(WAIT));
        } catch (LockTimeoutException | LockBackendException | LockLostException refused) {
            journal.write("refused", asked, System.nanoTime(), BOUND.toNanos());
            return;
        } finally {
            waitingSince.remove(Thread.currentThread());
        }
        long from = System.nanoTime();
        journal.write("entered", asked, from, BOUND.toNanos());
        warm.countDown();
        int limit = request.mode() == LockMode.READ ? Claim.READER : request.permits();
        // Written down each time, or a kill would erase the hold. The time is read first, so it was valid until then.
        BooleanSupplier stillHeld = () -> {
            long now = System.nanoTime();
            boolean held = lock.isHeld();
            if (held) {
                lock.keys()
                        .forEach(key -> journal.write("held", key, limit, lock.fencingTokenOf(key), asked, from, now));
            }
            return held;
        };
        try (lock) {
            stillHeld.getAsBoolean();
            work.accept(lock, stillHeld);
            stillHeld.getAsBoolean();
        } catch (LockLostException lost) {
            journal.write("lost");
        }
    }
}
