package io.lockonce.idempotent.internal.row;

import io.lockonce.idempotent.Verdict;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Lets only a higher version through. A row without one is older than any. */
final class NewerVersion extends RowChange {
    private final Object version;

    NewerVersion(RowValue rowValue, Object version) {
        super(rowValue);
        this.version = rowValue.column.convert(version);
    }

    @Override
    Optional<String> guard() {
        return Optional.of(rowValue.identity());
    }

    @Override
    @SuppressWarnings("unchecked") // Both are in the column's form, a number or a time.
    Verdict judge(@Nullable Object current) {
        int order = current == null ? 1 : ((Comparable<Object>) version).compareTo(current);
        return order > 0 ? Verdict.APPLY : order == 0 ? Verdict.REPEAT : Verdict.LATE;
    }

    /** A deleted row still has its version, or an older change would bring it back. */
    @Override
    Verdict judgeMissing(RowValue.@Nullable Row deleted) {
        return judge(deleted == null ? null : deleted.value());
    }

    @Override
    Object finalValue(@Nullable Object before, @Nullable Object after) {
        return version;
    }

    @Override
    void noRowIsLeft() {
        throw new IllegalStateException(
                rowValue + " does not exist after the work, so nothing would keep an older change"
                        + " from being applied. Insert the row; to delete it, mark it as deleted.");
    }
}
