package io.lockonce.support.transaction;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.core.ResolvableType;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Finds the transactions of the dynamic-datasource library, which no Spring manager knows of.
 *
 * <p>The library's own callbacks cannot be used. They run at the end of an inner transaction, they never run for one
 * that is begun by hand, and one that throws leaves the transaction open. But every commit goes through the library's
 * map of the thread's connections, so Lockonce replaces that map with {@link DynamicConnections}.
 */
final class DynamicDataSource {

    static final String CONTEXT = "com.baomidou.dynamic.datasource.tx.TransactionContext";
    static final String FACTORY = "com.baomidou.dynamic.datasource.tx.ConnectionFactory";
    static final String PROXY = "com.baomidou.dynamic.datasource.tx.ConnectionProxy";

    /** One listener of each class. They are shared by the whole JVM, because the library's state is too. */
    static final Map<Class<?>, TransactionExecutionListener> LISTENERS = new ConcurrentHashMap<>();

    private static final boolean PRESENT = ClassUtils.isPresent(CONTEXT, DynamicDataSource.class.getClassLoader());

    /** Older versions keep their connections in another way. Their transactions are left alone. */
    private static final boolean KNOWN = PRESENT && hasKnownLayout();

    private DynamicDataSource() {}

    private static boolean hasKnownLayout() {
        Field field = ClassUtils.isPresent(FACTORY, DynamicDataSource.class.getClassLoader())
                ? ReflectionUtils.findField(type(FACTORY), "CONNECTION_HOLDER")
                : null;
        return field != null && ResolvableType.forField(field).resolveGeneric(0, 1) == Map.class;
    }

    /** Returns the thread's transaction, if it has one that is not suspended. */
    static @Nullable DynamicConnections current() {
        Object id = KNOWN ? Library.currentId() : null;
        return id == null ? null : (DynamicConnections) Library.ofThread().get(id);
    }

    /** Follows the transactions that the thread begins from now on, or throws inside one that cannot be followed. */
    static void followThread() {
        if (KNOWN) {
            var unused = Library.ofThread();
        } else if (PRESENT
                && ReflectionUtils.invokeMethod(ClassUtils.getMethod(type(CONTEXT), "getXID"), null) != null) {
            throw new IllegalStateException("Lockonce cannot keep a lock until a transaction of this version of"
                    + " dynamic-datasource commits. Take the lock before it begins, or use version 4.5.");
        }
    }

    /** Returns the connection as the library wraps its own. */
    static Connection wrap(Connection connection) {
        return (Connection) BeanUtils.instantiateClass(Library.WRAPPER, connection, "");
    }

    /** Commits or rolls back one of the library's connections, and closes it. */
    static void end(Connection connection, boolean commit) throws SQLException {
        try {
            Library.NOTIFY.invoke(connection, commit);
        } catch (ReflectiveOperationException e) {
            if (e.getCause() instanceof SQLException failure) {
                throw failure;
            }
            ReflectionUtils.handleReflectionException(e);
        }
    }

    /** Takes the thread out of its transaction, so that what follows gets ordinary connections. */
    static void leave() {
        ReflectionUtils.invokeMethod(Library.REMOVE, null);
    }

    /** Runs and clears the application's callbacks. After a commit that throws, the library would never run them. */
    @SuppressWarnings("unchecked")
    static void reportRollback() {
        Method callbacks = ReflectionUtils.findMethod(type(CONTEXT), "getSynchronizations");
        // If an outer transaction is suspended, the callbacks run when that one ends.
        if (callbacks != null && Library.ofThread().size() == 1) {
            TransactionSynchronizationUtils.invokeAfterCompletion(
                    (List<TransactionSynchronization>) ReflectionUtils.invokeMethod(callbacks, null),
                    TransactionSynchronization.STATUS_ROLLED_BACK);
            ReflectionUtils.invokeMethod(ClassUtils.getMethod(type(CONTEXT), "removeSynchronizations"), null);
        }
    }

    private static Class<?> type(String name) {
        return ClassUtils.resolveClassName(name, DynamicDataSource.class.getClassLoader());
    }

    /** Loaded only where the library is present. */
    private static final class Library {

        static final Method GET_ID = ClassUtils.getMethod(type(CONTEXT), "getXID");
        static final Method REMOVE = ClassUtils.getMethod(type(CONTEXT), "remove");
        static final Method NOTIFY = ClassUtils.getMethod(type(PROXY), "notify", Boolean.class);
        static final Constructor<?> WRAPPER =
                known(ClassUtils.getConstructorIfAvailable(type(PROXY), Connection.class, String.class));
        static final ThreadLocal<Map<String, Map<String, Connection>>> CONNECTIONS = connections();

        static @Nullable Object currentId() {
            return ReflectionUtils.invokeMethod(GET_ID, null);
        }

        static Map<String, Map<String, Connection>> ofThread() {
            Map<String, Map<String, Connection>> byId = CONNECTIONS.get();
            if (!(byId instanceof Followed)) {
                byId = new Followed(byId);
                CONNECTIONS.set(byId);
            }
            return byId;
        }

        @SuppressWarnings("unchecked")
        private static ThreadLocal<Map<String, Map<String, Connection>>> connections() {
            Field field = known(ReflectionUtils.findField(type(FACTORY), "CONNECTION_HOLDER"));

            ReflectionUtils.makeAccessible(field);
            return (ThreadLocal<Map<String, Map<String, Connection>>>) known(ReflectionUtils.getField(field, null));
        }

        private static <T> T known(@Nullable T member) {
            return Objects.requireNonNull(
                    member, "Lockonce does not know this version of dynamic-datasource. Use 4.5.");
        }
    }

    /** A thread's connections, by the id of their transaction. */
    @SuppressWarnings("serial")
    private static final class Followed extends HashMap<String, Map<String, Connection>> {

        Followed(Map<String, Map<String, Connection>> earlier) {
            super(earlier);
        }

        @Override
        public @Nullable Map<String, Connection> get(Object id) {
            Map<String, Connection> known = super.get(id);
            if (known instanceof DynamicConnections || !id.equals(Library.currentId())) {
                return known;
            }
            DynamicConnections followed = new DynamicConnections(Objects.requireNonNullElse(known, Map.of()));
            put((String) id, followed);
            return followed;
        }
    }
}
