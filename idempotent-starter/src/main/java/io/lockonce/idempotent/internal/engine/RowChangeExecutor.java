package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.ChangeRefusedException;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.Outcome;
import io.lockonce.idempotent.StateMachine;
import io.lockonce.idempotent.TransitionRequest;
import io.lockonce.idempotent.Verdict;
import io.lockonce.idempotent.VersionRequest;
import io.lockonce.idempotent.internal.row.RowChange;
import io.lockonce.idempotent.internal.row.Tables;
import io.lockonce.idempotent.internal.store.JdbcRecordStore;
import io.lockonce.idempotent.internal.transaction.CallTransaction;
import io.lockonce.idempotent.internal.transaction.TransactionPlan;
import io.lockonce.support.SetupException;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;

/** Runs transitions and versioned changes, each in one transaction with its work. */
public final class RowChangeExecutor {
    /** MySQL can pick a waiter as a deadlock's victim when the holder rolls back. One of them wins each time. */
    private static final int LOCK_TRIES = 10;

    private final RecordStoreRegistry stores;
    private final FailureDetectors failures;
    private final Observations observations;
    private final Map<DataSource, Tables> databases = new ConcurrentHashMap<>();

    /** Creates it, without asking any database. */
    public RowChangeExecutor(RecordStoreRegistry stores, FailureDetectors failures, Observations observations) {
        this.observations = observations;
        this.stores = stores;
        this.failures = failures;
    }

    /**
     * Returns where changes are made for work with this transaction.
     *
     * @param declared the method's own transaction, if it has one
     * @param name what to call a transaction that Lockonce has to open itself
     * @throws SetupException if the application has no database
     */
    public Site at(@Nullable TransactionPlan declared, @Nullable String name) {
        TransactionPlan plan = declared != null ? declared.strict() : stores.impliedPlan(name);
        return new Site(plan, databases.computeIfAbsent(plan.database().source(), Tables::new));
    }

    private static String nameOf(StateMachine<?> machine) {
        return "transition:" + machine.name();
    }

    private static String nameOf(VersionRequest request) {
        return "version:" + request.settings().table();
    }

    private record Judged(Verdict verdict, CallResult callResult) {}

    /** One database, and one way to begin transactions on it. */
    public final class Site {
        private final TransactionPlan plan;
        private final Tables tables;

        private Site(TransactionPlan plan, Tables tables) {
            this.plan = plan;
            this.tables = tables;
        }

        /** As {@link Tables#check(StateMachine, Collection)}. */
        public void check(StateMachine<?> machine, Collection<String> conditionColumns) {
            tables.check(machine, conditionColumns);
            observations.declare(nameOf(machine));
        }

        /** Checks the request's table and columns, and that Lockonce's own table exists if it is needed. */
        public void check(VersionRequest request) {
            tables.check(request.settings());
            observations.declare(nameOf(request));
            if (request.settings().newer()) {
                stores.database(plan.database());
            }
        }

        /** As {@link IdempotencyTemplate#transition}. */
        public Outcome<Object> run(TransitionRequest<?> request, Work work) throws Throwable {
            return observed(
                    nameOf(request.settings().machine()),
                    () -> run(tables.change(request), request.settings().failureWhen(), work));
        }

        /** As {@link IdempotencyTemplate#change}. */
        public Outcome<Object> run(VersionRequest request, Work work) throws Throwable {
            return observed(
                    nameOf(request),
                    () -> run(tables.change(request), request.settings().failureWhen(), work));
        }

        private Outcome<Object> observed(String name, Supplier<Judged> change) throws Throwable {
            Judged judged = observations.observe(name, change, Judged::callResult);
            return new Outcome<>(judged.verdict(), judged.callResult().get());
        }

        private Judged run(RowChange change, Predicate<@Nullable Object> failureWhen, Work work) {
            // Opening the store takes a connection, so it comes before the transaction does.
            Optional<Runnable> guard = change.guard().map(name -> {
                JdbcRecordStore store = stores.database(plan.database());
                return () -> store.guardInTransaction(name);
            });
            for (int tries = 1; ; tries++) {
                CallTransaction transaction = plan.begin();
                Verdict verdict;
                try {
                    guard.ifPresent(Runnable::run);
                    verdict = tables.inTransaction(
                            connection -> change.begin(connection, !transaction.isNew(), transaction::flush));
                } catch (ChangeRefusedException refused) {
                    transaction.abandon();
                    throw refused;
                } catch (RuntimeException | Error e) {
                    transaction.rollBack(e);
                    if (e instanceof ConcurrencyFailureException
                            && e.getCause() instanceof SQLException
                            && transaction.isNew()
                            && tries < LOCK_TRIES) {
                        continue;
                    }
                    throw e;
                }
                if (verdict != Verdict.APPLY) {
                    transaction.abandon();
                    return new Judged(verdict, new CallResult(null, null, CallOutcome.SKIPPED));
                }
                CallResult callResult = WorkRunner.run(
                        transaction,
                        work,
                        failures.or(failureWhen),
                        done -> tables.inTransaction(connection -> {
                            change.finish(connection);
                            return true;
                        }));
                return new Judged(verdict, callResult);
            }
        }
    }
}
