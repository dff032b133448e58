package io.lockonce.support.transaction;

import java.sql.Connection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.ResourceTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionSynchronizationUtils;

/** One physical transaction that the {@link TransactionTracker} follows. */
public final class TrackedTransaction {

    private final @Nullable PlatformTransactionManager manager;
    private final @Nullable TransactionExecution execution;
    private final boolean synchronizes;
    private final boolean onDatabase;
    private final Map<Class<?>, Object> attachments = new HashMap<>();

    /**
     * Callbacks that this class calls itself, because Spring's synchronization is off or belongs to another
     * transaction.
     */
    private final List<TransactionSynchronization> participants = new ArrayList<>();

    private final List<Runnable> atEnd = new ArrayList<>();
    /** The transaction of dynamic-datasource in which this one began. */
    private @Nullable TrackedTransaction within;

    private @Nullable TransactionPart part;
    private @Nullable Object resource;
    private volatile boolean open = true;
    private volatile boolean rolledBack;
    private volatile boolean ended;
    private boolean synchronizationSuspended;

    private TrackedTransaction(
            @Nullable PlatformTransactionManager manager,
            @Nullable TransactionExecution execution,
            boolean synchronizes,
            boolean onDatabase) {
        this.manager = manager;
        this.execution = execution;
        this.synchronizes = synchronizes;
        this.onDatabase = onDatabase;
        resource = boundResource();
        if (synchronizes) {
            TransactionSynchronizationManager.registerSynchronization(new Progress());
        }
    }

    static TrackedTransaction begun(
            PlatformTransactionManager manager, TransactionExecution execution, boolean onDatabase) {
        boolean synchronizes = execution instanceof DefaultTransactionStatus status && status.isNewSynchronization();
        TrackedTransaction begun = new TrackedTransaction(manager, execution, synchronizes, onDatabase);
        DynamicConnections dynamic = DynamicDataSource.current();
        if (dynamic != null) {
            Connection shared = dynamic.usedBy(manager);
            begun.within = dynamic.tracked;
            begun.part = shared == null ? null : new TransactionPart(dynamic.tracked, shared);
        }
        return begun;
    }

    static TrackedTransaction ofDynamicDataSource() {
        return new TrackedTransaction(null, null, false, true);
    }

    static TrackedTransaction ofUnknownManager() {
        return new TrackedTransaction(null, null, true, true);
    }

    /** Returns its manager, or null if that is not a bean. */
    public @Nullable PlatformTransactionManager manager() {
        return manager;
    }

    /** Tells whether its commit or rollback has yet to begin. */
    public boolean isOpen() {
        return open;
    }

    /** Tells whether it has ended, or is ending, in anything but a commit. */
    public boolean isRolledBack() {
        return rolledBack;
    }

    /** Tells whether it was begun read-only. */
    public boolean isReadOnly() {
        return execution != null && execution.isReadOnly();
    }

    /** Registers a callback for the start of the commit, for savepoints, and for the outcome. */
    public void register(TransactionSynchronization participant) {
        if (part != null) {
            part.whole.register(participant);
        } else if (ownsSynchronization()) {
            TransactionSynchronizationManager.registerSynchronization(participant);
        } else {
            participants.add(participant);
        }
    }

    /** Runs the action when the transaction has ended in any way. Returns false if it has ended already. */
    public synchronized boolean runAtEnd(Runnable action) {
        return !ended && atEnd.add(action);
    }

    /** Returns what has been attached under this type. */
    public <T> @Nullable T attachment(Class<T> type) {
        return part != null && TransactionSynchronization.class.isAssignableFrom(type)
                ? part.whole.attachment(type)
                : type.cast(attachments.get(type));
    }

    /** Returns the transaction's one synchronization of this type, which is made and registered at first use. */
    public <T extends TransactionSynchronization> T synchronization(Class<T> type, Supplier<T> factory) {
        T shared = attachment(type);
        if (shared == null) {
            shared = factory.get();
            attach(shared);
            register(shared);
        }
        return shared;
    }

    /**
     * Keeps a value with the transaction, under its class. If this is a {@link TransactionPart}, a synchronization is
     * kept with the enclosing transaction instead, and any other value makes the part set a savepoint.
     */
    public void attach(Object value) {
        if (part != null && value instanceof TransactionSynchronization) {
            part.whole.attach(value);
            return;
        }
        if (part != null) {
            part.makeUndoable();
        }
        attachments.put(value.getClass(), value);
    }

    /** Binds another holder for one of the transaction's resources, in place of the manager's. */
    public void rebind(Object key, Object holder) {
        TransactionSynchronizationManager.unbindResource(key);
        TransactionSynchronizationManager.bindResource(key, holder);
        resource = boundResource();
    }

    boolean is(TransactionExecution other) {
        return other.equals(execution);
    }

    boolean beganIn(TrackedTransaction dynamic) {
        return dynamic.equals(within);
    }

    boolean hasAttachments() {
        return !attachments.isEmpty();
    }

    boolean ownsSynchronization() {
        return synchronizes && !synchronizationSuspended;
    }

    boolean coversWrites() {
        return synchronizes || onDatabase;
    }

    boolean isCleanedUp() {
        return execution == null ? ended : execution.isCompleted();
    }

    /** A manager suspends a transaction by unbinding its resource. */
    boolean isActive(List<TrackedTransaction> ofThread) {
        if (resource != null) {
            return resource.equals(boundResource());
        }
        if (synchronizes && !TransactionSynchronizationManager.isActualTransactionActive()) {
            return false;
        }
        return manager == null ? !synchronizationSuspended : isLatestOfItsManager(ofThread);
    }

    void committing() {
        // By index, since one may register another.
        for (int i = 0; i < participants.size(); i++) {
            participants.get(i).beforeCommit(isReadOnly());
        }
        open = false;
    }

    void rollingBack() {
        open = false;
        rolledBack = true;
    }

    void savepointMade(Object savepoint) {
        participants.forEach(participant -> participant.savepoint(savepoint));
    }

    void savepointRolledBack(Object savepoint) {
        participants.forEach(participant -> participant.savepointRollback(savepoint));
    }

    void ended(int status) {
        synchronized (this) {
            if (ended) {
                return;
            }
            ended = true;
        }
        open = false;
        rolledBack = status != TransactionSynchronization.STATUS_COMMITTED;
        if (part != null) {
            part.ended(rolledBack);
        }
        TransactionSynchronizationUtils.invokeAfterCompletion(participants, status);
        atEnd.forEach(Runnable::run);
    }

    private boolean isLatestOfItsManager(List<TrackedTransaction> ofThread) {
        return ofThread.stream()
                .dropWhile(each -> !each.equals(this))
                .skip(1)
                .noneMatch(later -> Objects.equals(later.manager, manager));
    }

    private @Nullable Object boundResource() {
        return manager instanceof ResourceTransactionManager bound
                ? TransactionSynchronizationManager.getResource(bound.getResourceFactory())
                : null;
    }

    private final class Progress implements TransactionSynchronization {

        @Override
        public void suspend() {
            synchronizationSuspended = true;
        }

        @Override
        public void resume() {
            synchronizationSuspended = false;
        }

        @Override
        public void afterCommit() {
            open = false;
        }

        @Override
        public void afterCompletion(int status) {
            ended(status);
        }
    }
}
