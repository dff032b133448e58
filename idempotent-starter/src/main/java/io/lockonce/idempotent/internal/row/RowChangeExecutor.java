package io.lockonce.idempotent.internal.row;

import io.lockonce.idempotent.ChangeRefusedException;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.Outcome;
import io.lockonce.idempotent.StateMachine;
import io.lockonce.idempotent.TransitionRequest;
import io.lockonce.idempotent.Verdict;
import io.lockonce.idempotent.VersionRequest;
import io.lockonce.idempotent.internal.engine.CallResult;
import io.lockonce.idempotent.internal.engine.DatabaseStores;
import io.lockonce.idempotent.internal.engine.FailureDetectors;
import io.lockonce.idempotent.internal.engine.Observations;
import io.lockonce.idempotent.internal.engine.Work;
import io.lockonce.idempotent.internal.engine.WorkRunner;
import io.lockonce.idempotent.internal.store.jdbc.AbortedTransactionException;
import io.lockonce.idempotent.internal.store.jdbc.JdbcRecordStore;
import io.lockonce.idempotent.internal.transaction.CallTransaction;
import io.lockonce.idempotent.internal.transaction.TransactionPlan;
import io.lockonce.support.SetupException;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;

/** Runs transitions and versioned changes, each in one transaction with its work. */
public final class RowChangeExecutor {
    /** When a row's holder rolls back, its waiters can deadlock on MySQL. One wins each time, and the rest retry. */
    private static final int LOCK_TRIES = 10;

    /** The changes whose work the thread is in. */
    private static final ThreadLocal<List<RowChange>> RUNNING = new ThreadLocal<>();

    private final DatabaseStores stores;
    private final FailureDetectors failures;
    private final Observations observations;
    private final List<EntityMapping.Finder> orms;
    private final Map<DataSource, TableCatalog> databases = new ConcurrentHashMap<>();

    private record Judged(Verdict verdict, CallResult callResult) {}

    RowChangeExecutor(
            DatabaseStores stores,
            FailureDetectors failures,
            Observations observations,
            List<EntityMapping.Finder> orms) {
        this.stores = stores;
        this.failures = failures;
        this.observations = observations;
        this.orms = orms;
    }

    /** As {@link IdempotencyTemplate#transition}. The plan is a method's, or null for the template's. */
    public Outcome<Object> run(TransitionRequest<?> request, @Nullable TransactionPlan plan, Work work)
            throws Throwable {
        return observed(
                nameOf(request.settings().machine()),
                plan,
                tables -> tables.change(request),
                request.settings().failureWhen(),
                work);
    }

    /** As {@link IdempotencyTemplate#change}. The plan is a method's, or null for the template's. */
    public Outcome<Object> run(VersionRequest request, @Nullable TransactionPlan plan, Work work) throws Throwable {
        return observed(
                nameOf(request),
                plan,
                tables -> tables.change(request),
                request.settings().failureWhen(),
                work);
    }

    /**
     * Returns the transaction that a change runs in.
     *
     * @param declared the method's own transaction, if it has one
     * @param name what to call a transaction that Lockonce has to open itself
     * @throws SetupException if the application has no database
     */
    TransactionPlan plan(@Nullable TransactionPlan declared, @Nullable String name) {
        return declared != null ? declared.strict() : stores.impliedPlan(name);
    }

    /** Checks a machine and further conditions against its table, and that Lockonce's own exists if it is needed. */
    void check(StateMachine<?> machine, TransactionPlan plan, Collection<String> conditionColumns) {
        tables(plan).check(machine, conditionColumns);
        observations.declare(nameOf(machine));
        if (Transition.startsWithNoRow(machine)) {
            stores.in(plan.database());
        }
    }

    /** Checks the request's table and columns, and that Lockonce's own table exists if it is needed. */
    void check(VersionRequest request, TransactionPlan plan) {
        tables(plan).check(request.settings());
        observations.declare(nameOf(request));
        if (request.settings().newer()) {
            stores.in(plan.database());
        }
    }

    private Outcome<Object> observed(
            String name,
            @Nullable TransactionPlan given,
            Function<TableCatalog, RowChange> change,
            Predicate<@Nullable Object> failureWhen,
            Work work)
            throws Throwable {
        TransactionPlan plan = given != null ? given : plan(null, null);
        TableCatalog tables = tables(plan);
        Judged judged = observations.observe(
                name, () -> apply(change.apply(tables), plan, tables, failureWhen, work), Judged::callResult);
        return new Outcome<>(judged.verdict(), judged.callResult().get());
    }

    private Judged apply(
            RowChange change,
            TransactionPlan plan,
            TableCatalog tables,
            Predicate<@Nullable Object> failureWhen,
            Work work) {
        // Opening the store needs a connection, so do it before the transaction takes one.
        Optional<Runnable> guard = change.guard().map(name -> {
            JdbcRecordStore store = stores.in(plan.database());
            return () -> store.guardInTransaction(name);
        });
        for (int tries = 1; ; tries++) {
            CallTransaction transaction = plan.begin();
            RowRules rules;
            Verdict verdict;
            try {
                guard.ifPresent(Runnable::run);
                rules = tables.inTransaction(connection -> tables.rules(change, connection));
                if (running().stream().noneMatch(NewerVersion.class::isInstance)) {
                    tables.requireNoEventVersion(rules);
                }
                verdict = tables.inTransaction(connection -> {
                    Verdict judged = change.begin(connection, rules, transaction.isNew(), transaction::flush);
                    if (judged == Verdict.REMEMBERED) {
                        change.finish(connection, rules);
                    }
                    return judged;
                });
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
                if (verdict == Verdict.REMEMBERED) {
                    transaction.commit();
                } else {
                    transaction.abandon();
                }
                return new Judged(verdict, CallResult.SKIPPED);
            }
            CallResult callResult = WorkRunner.run(
                    transaction,
                    new Work(() -> runWork(change, rules, tables, work), work.begun(), work.returnedFailure()),
                    failures.or(failureWhen),
                    done -> tables.inTransaction(connection -> {
                        change.finish(connection, rules);
                        return true;
                    }),
                    () -> {});
            return new Judged(verdict, callResult);
        }
    }

    private static @Nullable Object runWork(RowChange change, RowRules rules, TableCatalog tables, Work work)
            throws Throwable {
        List<RowChange> outers = running();
        RUNNING.set(Stream.concat(outers.stream(), Stream.of(change)).toList());
        Object result;
        try {
            result = work.body().run();
        } finally {
            if (outers.isEmpty()) {
                RUNNING.remove();
            } else {
                RUNNING.set(outers);
            }
        }
        if (!outers.isEmpty()) {
            try {
                tables.inTransaction(connection -> {
                    change.noteSharedVersions(connection, rules, outers);
                    return true;
                });
            } catch (AbortedTransactionException ignored) {
                // The work has caught a failed statement. The commit meets this again, and knows what to answer.
            }
        }
        return result;
    }

    /** Tells the changes whose work the thread is in that an entity of this table has been saved. */
    public static void noteSaved(String table, Supplier<SavedCopy> copy) {
        running().stream()
                .filter(change -> change.rowValue.table.isNamed(table))
                .forEach(change -> change.noteSaved(copy.get()));
    }

    private static List<RowChange> running() {
        return Objects.requireNonNullElse(RUNNING.get(), List.of());
    }

    private TableCatalog tables(TransactionPlan plan) {
        return databases.computeIfAbsent(plan.database().source(), source -> new TableCatalog(source, orms));
    }

    private static String nameOf(StateMachine<?> machine) {
        return "transition:" + machine.name();
    }

    private static String nameOf(VersionRequest request) {
        return "version:" + request.settings().table();
    }
}
