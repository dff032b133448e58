package io.lockonce.support.transaction;

import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.function.SingletonSupplier;

/**
 * Follows the transactions of every manager that is a bean, however they are begun. Spring itself shows only the
 * innermost transaction, none if the manager's synchronization is off, and still shows one that has committed while its
 * callbacks run. The transactions of dynamic-datasource, which have no manager, are followed too.
 */
public final class TransactionTracker implements TransactionExecutionListener {

    /** The transaction name that listeners get for every transaction of dynamic-datasource. */
    public static final String DYNAMIC_NAME = "com.baomidou.dynamic.datasource.annotation.DSTransactional";

    /** Outermost first. The list is thread-safe because a JTA transaction may end on another thread. */
    private static final ThreadLocal<List<TrackedTransaction>> BEGUN =
            ThreadLocal.withInitial(CopyOnWriteArrayList::new);

    private final PlatformTransactionManager manager;
    private final SingletonSupplier<Boolean> onDatabase;

    private TransactionTracker(PlatformTransactionManager manager) {
        this.manager = manager;
        onDatabase = SingletonSupplier.of(() -> dataSourceOf(manager) != null);
    }

    /** Returns the thread's transactions that are not suspended, outermost first. */
    public static List<TrackedTransaction> active() {
        List<TrackedTransaction> active = activeInSpring();
        TrackedTransaction dynamic = dynamic();
        if (dynamic != null) {
            active.add(
                    (int) active.stream()
                            .takeWhile(each -> !each.beganIn(dynamic))
                            .count(),
                    dynamic);
        }
        return active;
    }

    /** Returns the thread's transaction of dynamic-datasource, unless that is suspended. */
    public static @Nullable TrackedTransaction dynamic() {
        DynamicConnections current = DynamicDataSource.current();
        return current == null ? null : current.tracked;
    }

    /** Returns the connections that the {@link #dynamic} transaction has used so far. */
    public static List<Connection> dynamicConnections() {
        DynamicConnections current = DynamicDataSource.current();
        return current == null ? List.of() : current.real();
    }

    /** Reports to the listeners the dynamic-datasource transactions that this thread begins from now on. */
    public static void followThread() {
        DynamicDataSource.followThread();
    }

    private static List<TrackedTransaction> activeInSpring() {
        List<TrackedTransaction> begun = begun();
        List<TrackedTransaction> active = new ArrayList<>(begun.size());
        boolean explained = false;
        for (TrackedTransaction each : begun) {
            if (each.isActive(begun)) {
                active.add(each);
                explained |= each.ownsSynchronization();
            }
        }
        if (!explained
                && TransactionSynchronizationManager.isActualTransactionActive()
                && TransactionSynchronizationManager.isSynchronizationActive()) {
            // Its manager is not a bean, and so has no tracker.
            TrackedTransaction found = TrackedTransaction.ofUnknownManager();
            begun.add(found);
            active.add(found);
        }
        return active;
    }

    /**
     * Returns the innermost transaction, even if it has ended and only its callbacks are running. It skips one that has
     * neither synchronization nor a database, such as Kafka's. Spring cannot join a dynamic-datasource transaction, so
     * that is returned only if there is no other and it has an attachment.
     */
    public static @Nullable TrackedTransaction innermost() {
        List<TrackedTransaction> active = activeInSpring();
        for (int i = active.size() - 1; i >= 0; i--) {
            if (active.get(i).coversWrites()) {
                return active.get(i);
            }
        }
        TrackedTransaction dynamic = dynamic();
        return dynamic != null && dynamic.hasAttachments() ? dynamic : null;
    }

    /** Returns the {@link #innermost} transaction if it has yet to end, or else the {@link #dynamic} one. */
    public static @Nullable TrackedTransaction current() {
        TrackedTransaction innermost = innermost();
        return innermost != null && innermost.isOpen() ? innermost : dynamic();
    }

    /** Tells whether there is a {@link #current} transaction. */
    public static boolean inTransaction() {
        return current() != null;
    }

    /** Tells whether the thread has a transaction on a database, even one that is suspended or has just ended. */
    public static boolean holdsConnection() {
        return begun().stream().anyMatch(TrackedTransaction::coversWrites) || dynamic() != null;
    }

    /** Returns the data source that the manager's transactions are on, if it has one. */
    public static @Nullable DataSource dataSourceOf(PlatformTransactionManager manager) {
        BeanWrapper bean = new BeanWrapperImpl(manager);
        return bean.isReadableProperty("dataSource") && bean.getPropertyValue("dataSource") instanceof DataSource source
                ? source
                : null;
    }

    @Override
    public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
        if (failure != null) {
            return;
        }
        if (transaction.isNewTransaction()) {
            begun().add(TrackedTransaction.begun(manager, transaction, onDatabase.obtain()));
        } else {
            enclosing().ifPresent(tracked -> tracked.savepointMade(transaction));
        }
    }

    @Override
    public void beforeCommit(TransactionExecution transaction) {
        find(transaction).ifPresent(TrackedTransaction::committing);
    }

    @Override
    public void beforeRollback(TransactionExecution transaction) {
        if (transaction.isNewTransaction()) {
            find(transaction).ifPresent(TrackedTransaction::rollingBack);
        } else if (transaction.isNested()) {
            enclosing().ifPresent(tracked -> tracked.savepointRolledBack(transaction));
        }
    }

    @Override
    public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
        end(transaction, failure, TransactionSynchronization.STATUS_COMMITTED);
    }

    @Override
    public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
        end(transaction, failure, TransactionSynchronization.STATUS_ROLLED_BACK);
    }

    private static void end(TransactionExecution transaction, @Nullable Throwable failure, int status) {
        find(transaction).ifPresent(tracked -> {
            tracked.ended(failure == null ? status : TransactionSynchronization.STATUS_UNKNOWN);
            BEGUN.get().remove(tracked);
        });
    }

    private static Optional<TrackedTransaction> find(TransactionExecution transaction) {
        for (TrackedTransaction tracked : BEGUN.get()) {
            if (tracked.is(transaction)) {
                return Optional.of(tracked);
            }
        }
        return Optional.empty();
    }

    private Optional<TrackedTransaction> enclosing() {
        return active().stream().filter(each -> manager.equals(each.manager())).reduce((outer, inner) -> inner);
    }

    /** Drops completed ones: no listener is called if a synchronization throws a {@code TransactionException}. */
    private static List<TrackedTransaction> begun() {
        List<TrackedTransaction> begun = BEGUN.get();
        if (!begun.isEmpty()) {
            begun.removeIf(TrackedTransaction::isCleanedUp);
        }
        return begun;
    }

    /** Gives each manager its tracker. It runs first, so it also sees a manager that a post-processor depends on. */
    public static final class Installer implements BeanPostProcessor, PriorityOrdered {

        private final List<TransactionExecutionListener> further;

        /** Creates the installer, which also adds these listeners, after the tracker. */
        public Installer(TransactionExecutionListener... further) {
            this.further = List.of(further);
            this.further.forEach(listener -> DynamicDataSource.LISTENERS.putIfAbsent(listener.getClass(), listener));
        }

        @Override
        public int getOrder() {
            return HIGHEST_PRECEDENCE;
        }

        @Override
        public Object postProcessBeforeInitialization(Object bean, String name) {
            if (bean instanceof ConfigurableTransactionManager configurable
                    && bean instanceof PlatformTransactionManager manager) {
                addOnce(configurable, new TransactionTracker(manager));
                further.forEach(listener -> addOnce(configurable, listener));
            }
            return bean;
        }

        private static void addOnce(ConfigurableTransactionManager manager, TransactionExecutionListener listener) {
            if (manager.getTransactionExecutionListeners().stream().noneMatch(listener.getClass()::isInstance)) {
                manager.addListener(listener);
            }
        }
    }
}
