package io.lockonce.support.messaging.jms;

import jakarta.jms.Connection;
import jakarta.jms.Session;
import org.jspecify.annotations.Nullable;
import org.springframework.jms.connection.JmsResourceHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Replaces the holder through which a {@code JmsTemplate} joins the listener's session, to see if one does. */
final class WatchedResourceHolder extends JmsResourceHolder implements AutoCloseable {

    private final Object factory;
    private final JmsResourceHolder original;
    private final Runnable onUse;

    private WatchedResourceHolder(Object factory, JmsResourceHolder original, Session session, Runnable onUse) {
        super(session);
        this.factory = factory;
        this.original = original;
        this.onUse = onUse;
    }

    /** Watches the thread's session for this connection factory until closed, or returns null if there is none. */
    static @Nullable WatchedResourceHolder bind(Object factory, Runnable onUse) {
        if (!(TransactionSynchronizationManager.getResource(factory) instanceof JmsResourceHolder original)) {
            return null;
        }
        Session session = original.getSession();
        if (session == null) {
            return null;
        }
        WatchedResourceHolder watched = new WatchedResourceHolder(factory, original, session, onUse);
        watched.replaceBy(watched);
        return watched;
    }

    @Override
    public @Nullable Session getSession() {
        onUse.run();
        return original.getSession();
    }

    @Override
    public @Nullable Connection getConnection() {
        return original.getConnection();
    }

    @Override
    public void setRollbackOnly() {
        onUse.run();
        original.setRollbackOnly();
    }

    @Override
    public boolean isRollbackOnly() {
        return original.isRollbackOnly();
    }

    @Override
    public void close() {
        replaceBy(original);
    }

    private void replaceBy(JmsResourceHolder holder) {
        TransactionSynchronizationManager.unbindResource(factory);
        TransactionSynchronizationManager.bindResource(factory, holder);
    }
}
