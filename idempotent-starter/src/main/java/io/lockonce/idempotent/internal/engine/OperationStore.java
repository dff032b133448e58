package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyRequest.Strategy;
import io.lockonce.idempotent.UnknownOutcome;
import io.lockonce.idempotent.internal.lease.LeaseManager;
import io.lockonce.idempotent.internal.transaction.ManagedDatabase;
import io.lockonce.idempotent.internal.transaction.TransactionPlan;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An open store that operations can name, such as {@code redis}. The JDBC store can span several databases. */
public final class OperationStore {

    private final LeaseManager main;
    private final @Nullable ManagedDatabase mainDatabase;
    private final DatabaseStores databases;

    /** Without a {@code mainDatabase}, this is not the JDBC store. */
    OperationStore(LeaseManager main, @Nullable ManagedDatabase mainDatabase, DatabaseStores databases) {
        this.main = main;
        this.mainDatabase = mainDatabase;
        this.databases = databases;
    }

    /**
     * Chooses how calls with these settings are recorded.
     *
     * @param declared the method's own transaction, if it has one
     * @param name what to call a transaction that Lockonce has to open itself
     * @throws IllegalArgumentException if the settings contradict each other
     */
    public Recorder recorder(
            IdempotencyRequest.Settings settings, @Nullable TransactionPlan declared, @Nullable String name) {
        if (settings.onUnknownOutcome() != UnknownOutcome.REJECT
                && !settings.retryFor().isEmpty()) {
            throw new IllegalArgumentException(
                    "retryFor needs onUnknownOutcome = REJECT. Otherwise every failure can be retried.");
        }
        if (!joinsTransactions(settings.strategy(), settings.transactional(), declared != null)) {
            return new LeaseRecorder(this::leases, declared);
        }
        if (settings.onUnknownOutcome() == UnknownOutcome.REJECT) {
            throw new IllegalArgumentException("onUnknownOutcome = REJECT needs transactional = false: a record in the"
                    + " transaction vanishes in a crash, and the call would run again.");
        }
        TransactionPlan plan = declared != null ? declared : databases.impliedPlan(name);
        return new TransactionRecorder(databases.in(plan.database()), plan);
    }

    /**
     * Tells whether records with these settings are written in the transaction.
     *
     * @param declared whether the method has one of its own, which the double-submit guard joins but never opens
     */
    public boolean joinsTransactions(Strategy strategy, boolean transactional, boolean declared) {
        return mainDatabase != null && transactional && (declared || strategy != Strategy.SUBMIT);
    }

    /** Tells whether the calling thread decides which database a record goes to. */
    public boolean isRouted() {
        return mainDatabase != null && mainDatabase.isRouted();
    }

    LeaseManager main() {
        return main;
    }

    /** Returns the managers of all places that may hold the calling thread's records. */
    List<LeaseManager> all() {
        return mainDatabase == null ? List.of(main) : databases.ofManagers();
    }

    private LeaseManager leases() {
        return mainDatabase != null && isRouted() ? databases.ofTarget(mainDatabase.target()) : main;
    }
}
