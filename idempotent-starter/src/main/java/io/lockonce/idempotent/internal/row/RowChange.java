package io.lockonce.idempotent.internal.row;

import io.lockonce.idempotent.ChangeRefusedException;
import io.lockonce.idempotent.MissingRowException;
import io.lockonce.idempotent.Verdict;
import io.lockonce.support.orm.OrmSessions;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;

/** One call's change to one row: judged before the work, and written after it, in the same transaction. */
abstract class RowChange {
    final RowValue rowValue;
    private RowValue.@Nullable Row before;

    RowChange(RowValue rowValue) {
        this.rowValue = rowValue;
    }

    /** Returns a name to lock first, if the row may not exist yet and so cannot be locked itself. */
    Optional<String> guard() {
        return Optional.empty();
    }

    /**
     * Locks the row and judges the change.
     *
     * @param mayHaveSnapshot whether the transaction may have read anything before
     * @param flush writes the pending changes of JPA and MyBatis
     * @throws ChangeRefusedException unless the change is to be applied or skipped
     */
    final Verdict begin(Connection connection, boolean mayHaveSnapshot, Runnable flush) throws SQLException {
        RowValue.Row unflushed = OrmSessions.haveChangedEntities() ? rowValue.lock(connection) : null;
        if (unflushed != null) {
            // The flush could put an old state back, and the change would then be applied a second time.
            requireCurrentSnapshot(connection, unflushed);
            rowValue.requireNoStaleEntity(unflushed);
        }
        flush.run();
        RowValue.Row row = rowValue.lock(connection);
        before = row;
        if (row == null) {
            return judgeMissing();
        }
        // Reload even if the change is skipped or refused, since the caller may go on using its entity.
        rowValue.reloadInOrms(row);
        Verdict verdict = judge(row.value());
        if (verdict == Verdict.APPLY && mayHaveSnapshot) {
            requireCurrentSnapshot(connection, row);
        }
        return verdict;
    }

    /** Writes the new state or version, unless the work has. */
    final void finish(Connection connection) throws SQLException {
        RowValue.Row row = before == null ? rowValue.lock(connection) : rowValue.reread(connection, before);
        if (row == null) {
            noRowIsLeft();
            return;
        }
        Object wanted = finalValue(before == null ? null : before.value(), row.value());
        if (!wanted.equals(row.value())) {
            rowValue.write(connection, row, wanted);
            RowValue.Row stored = rowValue.reread(connection, row);
            if (stored == null || !wanted.equals(stored.value())) {
                throw new IllegalStateException(rowValue + " did not keep " + wanted + " in " + rowValue.column.name()
                        + ", so later changes would be misjudged. Is the column too short or too coarse, or does a"
                        + " trigger set it?");
            }
            rowValue.reloadInOrms(row);
        }
    }

    abstract Verdict judge(@Nullable Object current);

    /** Returns what the column must hold in the end, given what it held before and after the work. */
    abstract Object finalValue(@Nullable Object before, @Nullable Object after);

    Verdict judgeMissing() {
        throw new MissingRowException(rowValue + " does not exist.");
    }

    /** By default, work may delete its row: a repeat then finds it missing. */
    void noRowIsLeft() {}

    private void requireCurrentSnapshot(Connection connection, RowValue.Row row) throws SQLException {
        if (rowValue.isStaleInSnapshot(connection, row)) {
            throw new ConcurrencyFailureException(rowValue + " has changed since this transaction's snapshot, so the"
                    + " work would read its old content. Retry the transaction, or use READ COMMITTED.");
        }
    }
}
