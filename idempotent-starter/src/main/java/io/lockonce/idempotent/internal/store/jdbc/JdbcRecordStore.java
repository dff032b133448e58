package io.lockonce.idempotent.internal.store.jdbc;

import io.lockonce.idempotent.IdempotentWork;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.internal.store.CallProgress;
import io.lockonce.idempotent.internal.store.ClaimOutcome;
import io.lockonce.idempotent.internal.store.RecordClaim;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.Reopenable;
import io.lockonce.idempotent.internal.store.StoredRecord;
import io.lockonce.idempotent.internal.transaction.DataSourceRouter;
import io.lockonce.internal.Daemons;
import io.lockonce.internal.LeaseAnswer;
import io.lockonce.jdbc.Database;
import io.lockonce.jdbc.PrimaryReads;
import io.lockonce.jdbc.SideConnections;
import io.lockonce.jdbc.Sql;
import io.lockonce.jdbc.SqlError;
import io.lockonce.jdbc.TableProblems;
import io.lockonce.jdbc.TableSetup;
import io.lockonce.support.transaction.TransactionTracker;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Records as rows, written either under a lease or in the current transaction. It purges expired rows itself. */
public final class JdbcRecordStore implements RecordStore {

    private static final Logger log = LoggerFactory.getLogger(JdbcRecordStore.class);

    private static final int MAX_TRIES = 100;

    private final DataSource dataSource;
    private final Database database;
    private final NoWaitWrites writes;
    private final RecordTable table;
    private final Reopenable<SideConnections> side;
    private final Set<String> inLocalStep = ConcurrentHashMap.newKeySet();
    private volatile boolean paused;

    /** Only the purge touches it. */
    private @Nullable RecordPurge lastPurge;

    private final ScheduledExecutorService background =
            Executors.newScheduledThreadPool(2, Daemons.named("lockonce-idempotent-jdbc"));

    /**
     * Connects, checks the table, and tries each kind of statement on it.
     *
     * @throws IllegalArgumentException if the database is not supported, or refuses any of that
     */
    JdbcRecordStore(DataSource dataSource, TableSetup setup, Duration purgeInterval) {
        this.dataSource = dataSource;
        DataSource outside = DataSourceRouter.outsideTransactions(dataSource);
        try (Connection connection = outside.getConnection()) {
            database = Database.of(connection);
            String name = setup.name().sql(connection.getMetaData(), "");
            RecordTable.require(database, name, setup, connection);
            try {
                writes = NoWaitWrites.of(database, name, connection);
                table = new RecordTable(database, name, writes, new PrimaryReads(setup.name(), name, "expires_at"));
                RecordTrial.everyOperation(table, writes, connection);
            } catch (SQLException e) {
                throw TableProblems.refusal(setup.name(), connection, e);
            }
        } catch (SQLException e) {
            throw JdbcAccess.failure(e);
        }
        side = new Reopenable<>(() -> SideConnections.beside(outside), SideConnections::close);
        long interval = purgeInterval.toMillis();
        background.scheduleWithFixedDelay(this::purge, interval, interval, TimeUnit.MILLISECONDS);
    }

    /**
     * As {@link #claim}, as a part of the current transaction.
     *
     * @param callersTransaction whether the transaction began earlier, and cannot be begun again
     * @throws ConcurrencyFailureException if the database has rolled the transaction back
     */
    public ClaimOutcome claimInTransaction(RecordClaim claim, boolean callersTransaction) {
        return inTransaction(
                connection -> table.claim(connection, claim, same -> readLatest(same, claim.id(), callersTransaction)));
    }

    /** As {@link #complete}, as a part of the current transaction. */
    public boolean completeInTransaction(RecordClaim claim, String result, Duration retention) {
        return inTransaction(connection -> table.complete(connection, claim.id(), claim.owner(), result, retention));
    }

    /**
     * As {@link #saveProgress}, as a part of the current transaction.
     *
     * @param source what that transaction is bound to: this store's data source, or a router that has chosen it
     */
    public boolean saveProgressInTransaction(DataSource source, RecordClaim claim, CallProgress progress) {
        return JdbcAccess.inTransaction(source, connection -> table.saveProgress(connection, claim, progress));
    }

    /** Tells whether the records are in this target of a routing data source. */
    public boolean isIn(DataSource target) {
        return dataSource.equals(target);
    }

    /**
     * As {@link #find}, in the current transaction, and past its snapshot.
     *
     * @param callersTransaction as for {@link #claimInTransaction}
     */
    public Optional<StoredRecord> findInTransaction(String id, boolean callersTransaction) {
        return inTransaction(connection -> readLatest(connection, id, callersTransaction))
                .map(RecordTable.Row::live);
    }

    /** As {@link #release}, as a part of the current transaction. */
    public void releaseInTransaction(RecordClaim claim) {
        inTransaction(connection -> table.release(connection, claim.id(), claim.owner()));
    }

    /**
     * Tells whether another transaction has claimed the id. It asks only on databases where a failed claim would wait.
     */
    public boolean isBusy(String id) {
        // A transaction that has only replayed a completed record keeps a lock on its row too.
        return writes.waits() && isClaimedInTransaction(id) && find(id).isEmpty();
    }

    /** Locks a digest until the thread's transaction ends, waiting for whoever has it. */
    public void guardInTransaction(String id) {
        inTransaction(connection -> table.guard(connection, id));
    }

    @Override
    public ClaimOutcome claim(RecordClaim claim) {
        try {
            return aside(connection -> table.claim(connection, claim, same -> rowInTheWay(same, claim.id())));
        } catch (ConcurrencyFailureException e) {
            return new ClaimOutcome.Busy();
        }
    }

    @Override
    public CompletionStage<List<LeaseAnswer>> renew(List<RecordClaim> claims) {
        return CompletableFuture.supplyAsync(
                () -> {
                    Set<String> renewed = aside(connection -> renew(connection, claims));
                    return claims.stream()
                            .map(claim -> claim.renewal(renewed.contains(claim.owner())))
                            .toList();
                },
                background);
    }

    private Set<String> renew(Connection connection, List<RecordClaim> claims) throws SQLException {
        Map<Boolean, List<RecordClaim>> alone =
                claims.stream().collect(Collectors.partitioningBy(claim -> inLocalStep.contains(claim.owner())));
        Set<String> renewed = new HashSet<>(table.renew(connection, alone.getOrDefault(false, List.of())));
        for (RecordClaim claim : alone.getOrDefault(true, List.of())) {
            renewed.addAll(table.renew(connection, List.of(claim)));
        }
        return renewed;
    }

    /**
     * Runs a transaction that locks the claim's row. Meanwhile its lease is renewed alone, since a batch that waited
     * for this row would keep those of other calls locked.
     */
    public <T, E extends Throwable> T runLocalStep(RecordClaim claim, IdempotentWork<T, E> transaction) throws E {
        inLocalStep.add(claim.owner());
        try {
            return transaction.run();
        } finally {
            inLocalStep.remove(claim.owner());
        }
    }

    @Override
    public boolean complete(String id, String owner, String result, Duration retention) {
        return aside(connection -> table.complete(connection, id, owner, result, retention)
                || table.read(connection, id)
                        .filter(row -> row.owner().equals(owner))
                        .isPresent());
    }

    @Override
    public void release(String id, String owner) {
        aside(connection -> table.release(connection, id, owner));
    }

    @Override
    public boolean setLease(RecordClaim claim) {
        return aside(connection -> table.renew(connection, claim));
    }

    @Override
    public boolean saveProgress(RecordClaim claim, CallProgress progress) {
        return aside(connection -> table.saveProgress(connection, claim, progress));
    }

    @Override
    public void pause(String id, String owner) {
        aside(connection -> table.pause(connection, id, owner));
    }

    @Override
    public List<String> listProgress() {
        return aside(table::listProgress);
    }

    @Override
    public void put(String id, String text, Duration retention) {
        aside(connection -> table.put(connection, id, text, retention));
    }

    @Override
    public Optional<StoredRecord> find(String id) {
        return aside(connection -> table.read(connection, id)).map(RecordTable.Row::live);
    }

    @Override
    public boolean delete(String id, String owner) {
        return aside(connection -> table.delete(connection, id, owner));
    }

    @Override
    public Optional<StoredRecord> findAsCaller(String id) {
        return wherever(connection -> table.read(connection, id)).map(RecordTable.Row::live);
    }

    @Override
    public boolean deleteAsCaller(String id, String owner) {
        return wherever(connection -> table.delete(connection, id, owner));
    }

    @Override
    public boolean isClaimedInTransaction(String id) {
        return aside(connection -> table.reads().read(connection, same -> writes.isBeingWritten(same, id)));
    }

    @Override
    public boolean abortTransaction(String id) {
        return aside(connection -> table.reads().read(connection, same -> writes.abort(same, id)));
    }

    @Override
    public boolean fits(String result) {
        return writes.fits(result);
    }

    @Override
    public void disconnect() {
        paused = true;
        side.close(false);
    }

    @Override
    public void reconnect() {
        paused = false;
    }

    @Override
    public void close() {
        background.shutdownNow();
        side.close(true);
    }

    private Optional<RecordTable.Row> readLatest(Connection connection, String id, boolean callersTransaction)
            throws SQLException {
        Optional<RecordTable.Row> seen = table.read(connection, id);
        boolean settled = seen.map(RecordTable.Row::live)
                .filter(live -> live.state() == KeyState.COMPLETED)
                .isPresent();
        // The transaction's snapshot does not show later commits, so read on another connection.
        return !settled
                        && callersTransaction
                        && connection.getTransactionIsolation() > Connection.TRANSACTION_READ_COMMITTED
                ? onSide(fresh -> table.read(fresh, id))
                : seen;
    }

    /** A row that kept an insert out and cannot be read is not committed yet, or else the read was stale. */
    private Optional<RecordTable.Row> rowInTheWay(Connection connection, String id) throws SQLException {
        Optional<RecordTable.Row> row = table.read(connection, id);
        return row.isEmpty() && table.reads().recheck(connection, same -> RecordTrial.readOwnWrite(table, same))
                ? table.read(connection, id)
                : row;
    }

    private <T> T onSide(Sql.Work<T> work) throws SQLException {
        return side.use(connections -> connections.use(connection -> {
            for (int tries = 1; ; tries++) {
                try {
                    return work.on(connection);
                } catch (SQLException e) {
                    // Above READ COMMITTED, PostgreSQL fails the later of two writers of a row. It has changed nothing.
                    if (database != Database.POSTGRESQL
                            || !SqlError.SERIALIZATION_FAILURE.matches(e)
                            || tries == MAX_TRIES) {
                        throw e;
                    }
                }
            }
        }));
    }

    private void purge() {
        if (paused) {
            return;
        }
        try {
            RecordPurge purge = onSide(table::purge).after(lastPurge);
            boolean more = true;
            while (more && !paused && !background.isShutdown()) {
                more = onSide(purge::nextBatch);
            }
            lastPurge = more ? lastPurge : purge;
        } catch (SQLException | RuntimeException e) {
            if (!background.isShutdown()) {
                log.warn("Expired idempotency records could not be purged; trying again later", e);
            }
        }
    }

    /**
     * Uses the thread's transaction if there is one. Another connection would not see its records, and would wait for
     * its row locks.
     */
    private <T> T wherever(Sql.Work<T> work) {
        boolean joined =
                TransactionTracker.inTransaction() && TransactionSynchronizationManager.hasResource(dataSource);
        return joined ? inTransaction(work) : aside(work);
    }

    private <T> T inTransaction(Sql.Work<T> work) {
        return JdbcAccess.inTransaction(dataSource, work);
    }

    private <T> T aside(Sql.Work<T> work) {
        // A pool gives an interrupted thread no connection, but the thread's work must still be recorded.
        boolean interrupted = Thread.interrupted();
        try {
            return onSide(work);
        } catch (SQLException e) {
            throw JdbcAccess.failure(e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
