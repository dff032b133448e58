package io.lockonce.idempotent.internal.transaction;

import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.aop.support.AopUtils;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.ConnectionProxy;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Replaces the holder of an {@link ImpliedTransaction}'s connection, to see what the work does with it.
 *
 * <p>Spring has no callback for joining a transaction, and the manager's methods for that are final. But the manager
 * always looks this holder up first, and every look-up calls {@link #isVoid}. So does every statement, and finding out
 * who asks is slow. A JDBC manager also calls {@link #isTransactionActive}, which statements do not.
 */
final class WatchedConnectionHolder extends ConnectionHolder {

    private static final StackWalker STACK = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);
    private static final Set<String> STATEMENTS = Set.of("createStatement", "prepareStatement", "prepareCall");

    private final ConnectionHolder original;
    private final ImpliedTransaction transaction;

    WatchedConnectionHolder(ConnectionHolder original, ImpliedTransaction transaction, boolean routed) {
        super(routed ? checkingRoute(original.getConnection(), transaction) : original.getConnection(), true);
        this.original = original;
        this.transaction = transaction;
        setSynchronizedWithTransaction(original.isSynchronizedWithTransaction());
        if (original.hasTimeout()) {
            setTimeoutInMillis(original.getTimeToLiveInMillis());
        }
    }

    @Override
    public void setRollbackOnly() {
        original.setRollbackOnly();
    }

    @Override
    public void resetRollbackOnly() {
        original.resetRollbackOnly();
    }

    @Override
    public boolean isRollbackOnly() {
        return original.isRollbackOnly();
    }

    @Override
    public boolean isVoid() {
        if (transaction.standsInForNone() && (!transaction.hasJdbcManager() || transaction.awaitsSuspension())) {
            var unused = STACK.walk(stack -> noteLookUp(stack, transaction.hasJdbcManager() ? "" : "doGetTransaction"));
        }
        return original.isVoid();
    }

    @Override
    protected boolean isTransactionActive() {
        if (transaction.standsInForNone() && transaction.hasJdbcManager()) {
            var unused = STACK.walk(stack -> noteLookUp(stack, "isExistingTransaction"));
        }
        return super.isTransactionActive();
    }

    /** {@code joining} names the manager's method that counts as a request for a transaction. */
    private boolean noteLookUp(Stream<StackWalker.StackFrame> stack, String joining) {
        Iterator<StackWalker.StackFrame> frames = stack.dropWhile(
                        frame -> frame.getDeclaringClass() == WatchedConnectionHolder.class
                                || frame.getDeclaringClass() == TransactionSynchronizationManager.class)
                .iterator();
        StackWalker.StackFrame asker = frames.next();
        if (!isOf(asker, PlatformTransactionManager.class)) {
            return false;
        }
        if (asker.getMethodName().equals("doSuspend")) {
            transaction.suspended();
        } else if (asker.getMethodName().equals(joining)) {
            transaction.joining(programmaticCallers(frames));
        }
        return true;
    }

    /** Returns the work's frames. There are none if advice or Lockonce asks, since those are checked elsewhere. */
    private static List<StackWalker.StackFrame> programmaticCallers(Iterator<StackWalker.StackFrame> frames) {
        List<StackWalker.StackFrame> callers = new ArrayList<>();
        while (frames.hasNext()) {
            StackWalker.StackFrame frame = frames.next();
            boolean checked = isOf(frame, TransactionAspectSupport.class) || isOf(frame, TransactionPlan.class);
            if (isOf(frame, ImpliedTransaction.class) || (checked && callers.isEmpty())) {
                break;
            }
            if (!isOf(frame, PlatformTransactionManager.class)) {
                callers.add(frame);
            }
        }
        return callers;
    }

    private static boolean isOf(StackWalker.StackFrame frame, Class<?> type) {
        return type.isAssignableFrom(frame.getDeclaringClass());
    }

    /** MyBatis keeps the connection for the whole transaction, so it is not enough to check who asks for it. */
    private static Connection checkingRoute(Connection real, ImpliedTransaction transaction) {
        return (Connection) Proxy.newProxyInstance(
                ConnectionProxy.class.getClassLoader(),
                new Class<?>[] {ConnectionProxy.class},
                (proxy, method, arguments) -> {
                    if (STATEMENTS.contains(method.getName())) {
                        transaction.beforeStatement();
                    }
                    return switch (method.getName()) {
                        case "getTargetConnection" -> real;
                        case "equals" -> proxy == arguments[0];
                        case "hashCode" -> System.identityHashCode(proxy);
                        default ->
                            AopUtils.invokeJoinpointUsingReflection(
                                    real, method, arguments == null ? new Object[0] : arguments);
                    };
                });
    }
}
