package io.lockonce.lock.jdbc;

import io.lockonce.internal.BackgroundLogger;
import io.lockonce.internal.Daemons;
import io.lockonce.internal.Keys;
import io.lockonce.internal.Scheduler;
import io.lockonce.jdbc.PrimaryReads;
import io.lockonce.jdbc.SchemaMode;
import io.lockonce.jdbc.SideConnections;
import io.lockonce.jdbc.Sql;
import io.lockonce.jdbc.SqlError;
import io.lockonce.jdbc.TableProblems;
import io.lockonce.jdbc.TableSetup;
import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.KeyPage;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.LockState;
import io.lockonce.lock.spi.Renewal;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * The backend named {@code jdbc}: leases in a table of PostgreSQL, MySQL, MariaDB or H2, timed by the database's clock
 * and written outside any transaction of the caller's.
 */
public final class JdbcLockBackend implements LockBackend {

    private static final Logger log = BackgroundLogger.of(JdbcLockBackend.class);
    private static final Duration PURGE_INTERVAL = Duration.ofMinutes(1);
    private static final int MAX_TRIES = 5;

    private static final long ENGINE_POLL_MILLIS = 300;

    private final SideConnections connections;
    private final TableSetup setup;
    private final String prefix;

    // Renewals have their own thread, so that many waiters cannot delay them until a lease expires.
    private final ExecutorService requestThread = Daemons.pool("lockonce-jdbc", 1);
    private final ExecutorService renewalThread = Daemons.pool("lockonce-jdbc-renewal", 1);
    private final Scheduler timers = Scheduler.system("lockonce-jdbc");
    private final Batcher<AcquireBatch.Request, AcquireBatch.Answer> requests =
            new Batcher<>(requestThread, this::execute);
    private final Batcher<Claim, Renewal> renewals = new Batcher<>(renewalThread, this::extend);
    private final Batcher<String, LockState> inspections = new Batcher<>(requestThread, this::read);

    /** The owners that wait for a lock. Their requests are many and not urgent, and must not delay a free key. */
    private final Set<String> waiting = ConcurrentHashMap.newKeySet();

    private volatile Consumer<String> wake = key -> {};
    private final WakeUps wakeUps = new WakeUps(timers, key -> wake.accept(key));
    private volatile @Nullable LockTable table;

    private JdbcLockBackend(DataSource application, TableSetup setup, String prefix) {
        this.prefix = Keys.requireValidPrefix(prefix);
        this.setup = setup;
        connections = SideConnections.reservedFrom(application, 2);
    }

    /**
     * Returns a backend on the data source's database. With a Hikari pool it opens connections of its own; from any
     * other it keeps two.
     *
     * @param schema when to create the tables if they are missing
     * @param prefix applications share locks when it is the same
     * @throws IllegalArgumentException if the prefix is not supported
     */
    public static JdbcLockBackend using(DataSource application, SchemaMode schema, String prefix) {
        return using(application, JdbcTables.of(schema), prefix);
    }

    /**
     * As {@link #using(DataSource, SchemaMode, String)}, with tables of your choice.
     *
     * @throws IllegalArgumentException if the prefix is not supported, or two tables have one name
     */
    public static JdbcLockBackend using(DataSource application, JdbcTables tables, String prefix) {
        return new JdbcLockBackend(application, tables.ofLocks(), prefix);
    }

    @Override
    public String name() {
        return "jdbc";
    }

    @Override
    public CompletionStage<Void> start(BackendListener listener) {
        wake = listener::wake;
        return CompletableFuture.runAsync(() -> call(this::tryOut), requestThread)
                .whenComplete((done, failure) -> purge());
    }

    @Override
    public CompletionStage<AcquireOutcome> acquire(Claim claim, boolean queue) {
        return ask(claim, queue).thenApply(answer -> {
            if (answer.token() > 0) {
                waiting.remove(claim.owner());
                return new AcquireOutcome.Granted(answer.token(), validity(claim));
            } else if (queue) {
                wakeSoon(claim.key(), answer);
            }
            return answer.refusal();
        });
    }

    private CompletableFuture<AcquireBatch.Answer> ask(Claim claim, boolean queue) {
        if (!queue) {
            return requests.ask(new AcquireBatch.Request(claim, AcquireBatch.Kind.TRY));
        }
        return waiting.add(claim.owner())
                ? requests.ask(new AcquireBatch.Request(claim, AcquireBatch.Kind.QUEUE))
                : requests.askLater(new AcquireBatch.Request(claim, AcquireBatch.Kind.REPEAT));
    }

    /** The engine's own poll is soon enough only for the first in line behind a slow holder. */
    private void wakeSoon(String key, AcquireBatch.Answer answer) {
        if (answer.pauseMillis() < ENGINE_POLL_MILLIS || answer.refusal().turnsAhead() > 0) {
            wakeUps.within(key, TimeUnit.MILLISECONDS.toNanos(answer.pauseMillis()));
        }
    }

    @Override
    public CompletionStage<List<Renewal>> renew(List<Claim> claims) {
        return Renewal.all(claims.stream().map(renewals::ask).toList());
    }

    @Override
    public CompletionStage<Void> release(Claim claim) {
        AcquireBatch.Request release = new AcquireBatch.Request(claim, AcquireBatch.Kind.RELEASE);
        return (waiting.remove(claim.owner()) ? requests.askLater(release) : requests.ask(release))
                .thenAccept(answer -> {});
    }

    /** An acquire of the claim can be in either of the batcher's queues, so the release follows it in both. */
    @Override
    public CompletionStage<Void> cancel(Claim claim) {
        waiting.remove(claim.owner());
        AcquireBatch.Request release = new AcquireBatch.Request(claim, AcquireBatch.Kind.RELEASE);
        return CompletableFuture.allOf(requests.ask(release), requests.askLater(release));
    }

    @Override
    public CompletionStage<LockState> inspect(String key) {
        return inspections.ask(key);
    }

    @Override
    public CompletionStage<KeyPage> list(String cursor, int size) {
        if (!cursor.matches("|[0-9a-f]{64}")) {
            throw new IllegalArgumentException("No page of this backend gave the cursor " + Keys.quote(cursor) + ".");
        }
        return CompletableFuture.supplyAsync(
                () -> call(connection -> table(connection).list(connection, cursor, size)), requestThread);
    }

    @Override
    public CompletionStage<Boolean> revoke(String key, String owner) {
        return CompletableFuture.supplyAsync(
                () -> call(connection -> {
                    table(connection).revoke(connection, key, owner);
                    return table(connection)
                            .read(connection, List.of(key))
                            .state(key)
                            .revoked()
                            .contains(owner);
                }),
                requestThread);
    }

    @Override
    public Set<Ability> abilities() {
        return Set.of(Ability.SHARING, Ability.MIN_HOLD, Ability.ADMINISTRATION);
    }

    @Override
    public void close() {
        timers.close();
        requestThread.shutdown();
        renewalThread.shutdown();
        connections.close();
    }

    private List<AcquireBatch.Answer> execute(List<AcquireBatch.Request> batch) {
        try {
            return call(connection -> AcquireBatch.execute(table(connection), connection, batch));
        } catch (IllegalArgumentException e) {
            throw new LockBackendException(String.valueOf(e.getMessage()), e);
        }
    }

    private List<Renewal> extend(List<Claim> claims) {
        // If one owner renews twice, the last request is used, because it may be meant to shorten the lease.
        Map<String, Claim> last = new HashMap<>();
        claims.forEach(claim -> last.put(claim.owner(), claim));
        Map<String, Renewal> extended = call(connection -> table(connection).renew(connection, last.values())).stream()
                .collect(Collectors.toMap(Claim::owner, claim -> new Renewal.Extended(validity(claim))));
        return claims.stream()
                .map(claim -> extended.getOrDefault(claim.owner(), new Renewal.Gone()))
                .toList();
    }

    private List<LockState> read(List<String> keys) {
        TableSnapshot seen = call(connection -> table(connection).read(connection, keys));
        return keys.stream().map(seen::state).toList();
    }

    private void purge() {
        CompletableFuture.supplyAsync(() -> call(connection -> table(connection).purge(connection)), requestThread)
                .whenComplete((more, failure) -> {
                    if (failure != null) {
                        log.debug("Lapsed locks could not be deleted", failure);
                    }
                    timers.schedule(failure == null && more ? 0 : PURGE_INTERVAL.toNanos(), this::purge);
                });
    }

    /** Throws an {@link IllegalArgumentException} for what the database would refuse to a real call. */
    private boolean tryOut(Connection connection) throws SQLException {
        LockTable opened = table(connection);
        try {
            return LockTrial.everyOperation(opened, connection);
        } catch (SQLException e) {
            throw TableProblems.refusal(setup.name(), connection, e);
        }
    }

    /** Opens the table at first use, and tries again after a failure: the database may be down at start-up. */
    private LockTable table(Connection connection) throws SQLException {
        LockTable known = table;
        if (known == null) {
            known = LockTable.open(connection, setup, prefix);
            table = known;
        }
        return known;
    }

    private <T> T call(Sql.Work<T> work) {
        try {
            return connections.use(connection -> {
                for (int tries = 1; ; tries++) {
                    try {
                        return work.on(connection);
                    } catch (SQLException e) {
                        // A deadlock or a clash with another JVM's statement.
                        if (tries == MAX_TRIES
                                || !(SqlError.ROLLED_BACK.matches(e) || SqlError.CONCURRENT_UPDATE.matches(e))) {
                            throw e;
                        }
                    }
                }
            });
        } catch (SQLException e) {
            if (e instanceof PrimaryReads.StaleReadException) {
                throw new LockBackendException(String.valueOf(e.getMessage()), e);
            }
            // A wrong password, a missing table or a missing privilege will be no different on the next try.
            throw SqlError.LOGIN_REFUSED.matches(e) || SqlError.NO_ACCESS_TO_TABLE.matches(e)
                    ? new LockBackendException("The database refused: " + e.getMessage(), e)
                    : new CompletionException(e);
        }
    }

    /** The database's clock is read in whole milliseconds. */
    private static Duration validity(Claim claim) {
        return Duration.ofMillis(claim.lease().toMillis() - 1);
    }
}
