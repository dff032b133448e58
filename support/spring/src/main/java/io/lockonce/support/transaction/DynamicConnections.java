package io.lockonce.support.transaction;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.AbstractCollection;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * The connections of one {@link DynamicDataSource} transaction, by the name of their data source. The library iterates
 * over {@link #values} to commit, to roll back and to set savepoints. The first value is a stand-in connection. It
 * informs the {@link TrackedTransaction}, and ends the real connections itself, so that it can refuse their commit.
 */
@SuppressWarnings("serial")
final class DynamicConnections extends HashMap<String, Connection> {

    final TrackedTransaction tracked = TrackedTransaction.ofDynamicDataSource();

    private final TransactionExecution execution = new TransactionExecution() {
        @Override
        public String getTransactionName() {
            return TransactionTracker.DYNAMIC_NAME;
        }
    };

    private final Connection standIn = DynamicDataSource.wrap((Connection) Proxy.newProxyInstance(
            DynamicConnections.class.getClassLoader(), new Class<?>[] {Connection.class}, this::answer));

    private boolean heardOfRollback;

    DynamicConnections(Map<String, Connection> earlier) {
        super(earlier);
    }

    List<Connection> real() {
        return List.copyOf(super.values());
    }

    /** Returns the connection that the manager's transaction is on, if it is one of these. */
    @Nullable
    Connection usedBy(PlatformTransactionManager manager) {
        DataSource source = TransactionTracker.dataSourceOf(manager);
        return source != null
                        && TransactionSynchronizationManager.getResource(source) instanceof ConnectionHolder holder
                        && containsValue(holder.getConnection())
                ? holder.getConnection()
                : null;
    }

    /** The real connections are listed lazily, so there are none left if the stand-in has ended them. */
    @Override
    public Collection<Connection> values() {
        return new AbstractCollection<>() {
            @Override
            public Iterator<Connection> iterator() {
                return Stream.<Supplier<List<Connection>>>of(() -> List.of(standIn), () -> real())
                        .flatMap(part -> part.get().stream())
                        .iterator();
            }

            @Override
            public int size() {
                return real().size() + 1;
            }
        };
    }

    /** The library calls this only after a rollback to a savepoint. The stand-in misses one that was set before it. */
    @Override
    public Set<Map.Entry<String, Connection>> entrySet() {
        if (!heardOfRollback) {
            tracked.savepointRolledBack(new Object());
        }
        heardOfRollback = false;
        return super.entrySet();
    }

    @SuppressWarnings("ReferenceEquality") // A proxy has nothing but its identity.
    private @Nullable Object answer(Object proxy, Method method, Object @Nullable [] arguments) throws SQLException {
        Object first = arguments == null ? null : arguments[0];
        switch (method.getName()) {
            case "commit" -> commit();
            case "rollback" -> {
                if (first == null) {
                    end(false);
                } else {
                    heardOfRollback = true;
                    tracked.savepointRolledBack(first);
                }
            }
            case "setSavepoint" -> {
                Savepoint savepoint = new Mark(String.valueOf(first));
                tracked.savepointMade(savepoint);
                return savepoint;
            }
            case "equals" -> {
                return proxy == first;
            }
            case "hashCode" -> {
                return System.identityHashCode(proxy);
            }
            default -> {}
        }
        return null;
    }

    private void commit() throws SQLException {
        try {
            tracked.committing();
            DynamicDataSource.LISTENERS.values().forEach(listener -> listener.beforeCommit(execution));
        } catch (RuntimeException | Error refusal) {
            try {
                end(false);
            } catch (SQLException e) {
                refusal.addSuppressed(e);
            }
            DynamicDataSource.reportRollback();
            throw refusal;
        }
        end(true);
    }

    private void end(boolean commit) throws SQLException {
        SQLException failure = null;
        for (Connection connection : real()) {
            try {
                DynamicDataSource.end(connection, commit);
            } catch (SQLException e) {
                failure = e;
            } catch (RuntimeException e) {
                failure = new SQLException(e);
            }
        }
        clear();
        DynamicDataSource.leave();
        int status =
                commit ? TransactionSynchronization.STATUS_COMMITTED : TransactionSynchronization.STATUS_ROLLED_BACK;
        tracked.ended(failure == null ? status : TransactionSynchronization.STATUS_UNKNOWN);
        for (TransactionExecutionListener listener : DynamicDataSource.LISTENERS.values()) {
            if (commit) {
                listener.afterCommit(execution, failure);
            } else {
                listener.afterRollback(execution, failure);
            }
        }
        if (failure != null) {
            throw failure;
        }
    }

    private record Mark(String name) implements Savepoint {

        @Override
        public int getSavepointId() {
            return 0;
        }

        @Override
        public String getSavepointName() {
            return name;
        }
    }
}
