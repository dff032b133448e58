package io.lockonce.support.transaction;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;

/**
 * A Spring transaction that runs on the connection of a dynamic-datasource transaction. That connection ignores
 * Spring's commit and rollback, so a savepoint is used where Lockonce relies on the rollback.
 */
final class TransactionPart {

    final TrackedTransaction whole;

    private final Connection connection;
    private @Nullable Savepoint start;

    TransactionPart(TrackedTransaction whole, Connection connection) {
        this.whole = whole;
        this.connection = connection;
    }

    /** Lets a rollback undo what is written from now on. */
    void makeUndoable() {
        if (start == null) {
            try {
                Savepoint savepoint = connection.setSavepoint();
                start = savepoint;
                whole.savepointMade(savepoint);
            } catch (SQLException e) {
                throw new IllegalStateException("No savepoint could be set in dynamic-datasource's transaction.", e);
            }
        }
    }

    void ended(boolean rolledBack) {
        Savepoint savepoint = start;
        if (savepoint == null) {
            return;
        }
        try {
            if (rolledBack) {
                whole.savepointRolledBack(savepoint);
                connection.rollback(savepoint);
            }
            connection.releaseSavepoint(savepoint);
        } catch (SQLException e) {
            if (rolledBack) {
                whole.register(new TransactionSynchronization() {
                    @Override
                    public void beforeCommit(boolean readOnly) {
                        throw new IllegalStateException(
                                "The transaction was rolled back, because a failed call could not be undone.", e);
                    }
                });
            }
        }
    }
}
