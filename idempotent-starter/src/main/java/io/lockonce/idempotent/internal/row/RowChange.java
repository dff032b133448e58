package io.lockonce.idempotent.internal.row;

import io.lockonce.idempotent.ChangeRefusedException;
import io.lockonce.idempotent.MissingRowException;
import io.lockonce.idempotent.Verdict;
import io.lockonce.idempotent.internal.row.RowValue.Row;
import io.lockonce.support.orm.OrmSessions;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;

/** One call's change to one row: judged before the work, and written after it, in the same transaction. */
abstract class RowChange {
    final RowValue rowValue;
    private final Map<VersionColumn, @Nullable Object> versionsBefore = new HashMap<>();
    private final List<Row> outdatedVersions = new ArrayList<>();
    private final List<SharedVersion> sharedVersions = new ArrayList<>();
    private final List<SavedCopy> savedCopies = new ArrayList<>();
    private @Nullable Row before;
    private boolean newTransaction;

    /** An optimistic lock that a change around this one writes in the end, as this one's work has left it. */
    private record SharedVersion(RowChange outer, VersionColumn column, Row afterWork) {}

    RowChange(RowValue rowValue) {
        this.rowValue = rowValue;
    }

    /** Returns a name to lock first, if the row may not exist yet and so cannot be locked itself. */
    Optional<String> guard() {
        return Optional.empty();
    }

    /** Returns the column of an optimistic lock that the application has named itself. */
    Optional<String> declaredVersion() {
        return Optional.empty();
    }

    /**
     * Locks the row and judges the change.
     *
     * @param newTransaction whether the transaction has read nothing yet, and so has no snapshot
     * @param flush writes the pending changes of JPA and MyBatis
     * @throws ChangeRefusedException unless the change is to be applied, remembered or skipped
     */
    final Verdict begin(Connection connection, RowRules rules, boolean newTransaction, Runnable flush)
            throws SQLException {
        this.newTransaction = newTransaction;
        Row unflushed = OrmSessions.haveChangedEntities() ? rules.scope().lock(connection) : null;
        if (unflushed != null) {
            // The flush could put an old state back, and the change would then be applied a second time.
            requireCurrentSnapshot(connection, unflushed);
            rowValue.requireNoStaleEntity(unflushed);
        }
        flush.run();
        before = null;
        if (isSurelyMissing(connection, rules)) {
            return judgeMissing(null);
        }
        Row row = rules.scope().lock(connection);
        if (row == null) {
            return judgeMissing(guard().isPresent() ? rules.scope().lockDeleted(connection) : null);
        }
        before = row;
        // Reload even if the change is skipped or refused, since the caller may go on using its entity.
        rowValue.reloadInOrms(row);
        Verdict verdict = judge(row.value());
        if (verdict == Verdict.APPLY) {
            if (!newTransaction || insertsRow()) {
                requireCurrentSnapshot(connection, row);
            }
            for (VersionColumn version : rules.versions()) {
                versionsBefore.put(version, version.read(connection, rowValue, row));
            }
        }
        return verdict;
    }

    /**
     * Notes the optimistic locks that outer changes will overwrite, so that they avoid the version of an outdated copy.
     * Call it before JPA's flush: only a managed entity gets a version from that, and such an entity is refreshed.
     */
    final void noteSharedVersions(Connection connection, RowRules rules, List<RowChange> outers) throws SQLException {
        for (RowChange outer : outers) {
            for (VersionColumn version : rules.versions()) {
                if (version.isWrittenBy(outer.rowValue)) {
                    OrmSessions.flushBatches();
                    Row row = before != null ? before : rules.scope().lock(connection);
                    Row afterWork = row == null ? null : version.lock(connection, rowValue, row);
                    if (afterWork != null) {
                        sharedVersions.add(new SharedVersion(outer, version, afterWork));
                    }
                }
            }
        }
    }

    final void noteSaved(SavedCopy copy) {
        savedCopies.add(copy);
    }

    /** Writes the new state or version, unless the work has, and raises the row's optimistic locks. */
    final void finish(Connection connection, RowRules rules) throws SQLException {
        Row row = before == null ? lockNewRow(connection, rules) : rowValue.reread(connection, before);
        if (row == null) {
            noRowIsLeft();
            return;
        }
        if (!rules.scope().containsAfterWork(connection, row)) {
            throw new MissingRowException(rowValue + " is hidden by a filter that the work has enabled.");
        }
        Object wanted = avoidOutdatedVersions(finalValue(before == null ? null : before.value(), row.value()), row);
        boolean unwritten = !wanted.equals(row.value());
        if (unwritten) {
            write(connection, row, wanted);
        }
        // A copy that the work has saved has the newest version, but lacks a value that Lockonce or plain SQL wrote.
        Optional<Boolean> copyIsCurrent =
                unwritten || rules.versions().isEmpty() ? Optional.of(false) : lastCopyHas(wanted, row, rules);
        for (SharedVersion shared : sharedVersions) {
            shared.outer.outdatedVersions.add(
                    copyIsCurrent.orElse(true)
                            ? new Row(shared.afterWork.key(), versionsBefore.get(shared.column))
                            : shared.afterWork);
        }
        boolean changed = unwritten;
        for (VersionColumn version : rules.versions()) {
            // Not every save can be seen, so a row that was there before is spared only for a copy that is current.
            if (!copyIsCurrent.orElse(before == null)
                    || (before != null
                            && Objects.equals(versionsBefore.get(version), version.read(connection, rowValue, row)))) {
                version.raise(connection, rowValue, row);
                changed = true;
            }
        }
        if (changed) {
            rowValue.reloadInOrms(row);
        }
    }

    /** Tells whether an entity's property is known to stand for this value of the column. */
    boolean standsFor(Object property, Object stored) {
        return rowValue.column.matches(property, stored);
    }

    abstract Verdict judge(@Nullable Object current);

    /** Returns what the column must hold in the end, given what it held before and after the work. */
    abstract Object finalValue(@Nullable Object before, @Nullable Object after);

    /** Returns the version to write if an outdated copy of the row would match the wanted one. By default, fails. */
    Object versionAfter(Object outdated) {
        throw new IllegalStateException(rowValue + " was saved with the version " + outdated + " before its new state"
                + " was written, so that copy could be saved again and undo the change. Set the new state in the copy"
                + " before saving it, or keep the event's version in a column other than " + rowValue.column.name()
                + ".");
    }

    /** Judges a change that finds no row. One that has a {@link #guard} is also given the deleted row, if any. */
    Verdict judgeMissing(@Nullable Row deleted) {
        throw new MissingRowException(rowValue + " does not exist.");
    }

    /** Tells whether Lockonce inserts a row that is missing after the work. */
    boolean insertsRow() {
        return false;
    }

    /** By default, work may delete its row: a repeat then finds it missing. */
    void noRowIsLeft() {}

    /**
     * Looks for the row without a lock. At REPEATABLE READ, MySQL locks the gap where a missing row would be, and two
     * calls that then insert into one gap deadlock. A new transaction takes its snapshot after the guard, so it sees
     * every row that another call has inserted.
     */
    private boolean isSurelyMissing(Connection connection, RowRules rules) throws SQLException {
        return insertsRow() && newTransaction && !rules.scope().mayHaveRow(connection);
    }

    /** Tells whether the copy of the row that was saved last has this value, if such a copy is known. */
    private Optional<Boolean> lastCopyHas(Object wanted, Row row, RowRules rules) {
        return Stream.concat(savedCopies.stream(), rules.scope().savedCopies())
                .filter(copy -> copy.isOf(row))
                .reduce((earlier, later) -> later)
                .map(copy -> copy.get(rowValue.column))
                .map(property -> standsFor(property, wanted));
    }

    /** A number must pass that of an outdated copy, or the row would reach it later. A time need only differ. */
    private Object avoidOutdatedVersions(Object wanted, Row row) {
        Object version = wanted;
        for (Row copy : outdatedVersions) {
            Object outdated = copy.value();
            if (outdated != null
                    && copy.hasKeyOf(row)
                    && (outdated instanceof BigDecimal number
                            ? number.compareTo((BigDecimal) version) >= 0
                            : outdated.equals(version))) {
                version = versionAfter(outdated);
            }
        }
        return version;
    }

    private @Nullable Row lockNewRow(Connection connection, RowRules rules) throws SQLException {
        if (!isSurelyMissing(connection, rules)) {
            Row live = rules.scope().lock(connection);
            Row row = live != null ? live : rules.scope().lockDeleted(connection);
            if (row != null || !insertsRow()) {
                return row;
            }
        }
        rowValue.insert(connection, finalValue(null, null), rules);
        Row inserted = rules.scope().lock(connection);
        if (inserted == null) {
            throw new IllegalStateException(rowValue + " was inserted, but the rules of its entity hide it, so it would"
                    + " not keep a repeat away. Give its columns defaults that meet them.");
        }
        return inserted;
    }

    private void write(Connection connection, Row row, Object wanted) throws SQLException {
        rowValue.write(connection, row, wanted);
        Row stored = rowValue.reread(connection, row);
        if (stored == null || !wanted.equals(stored.value())) {
            throw new IllegalStateException(rowValue + " did not keep " + wanted + " in " + rowValue.column.name()
                    + ", so later changes would be misjudged. Is the column too short or too coarse, or does a"
                    + " trigger set it?");
        }
    }

    private void requireCurrentSnapshot(Connection connection, Row row) throws SQLException {
        if (rowValue.isStaleInSnapshot(connection, row)) {
            throw new ConcurrencyFailureException(rowValue + " has changed since this transaction's snapshot, so the"
                    + " work would read its old content. Retry the transaction, or use READ COMMITTED.");
        }
    }
}
