package io.lockonce.idempotent.internal.row;

import io.lockonce.idempotent.IdempotencyKeyException;
import io.lockonce.idempotent.Verdict;
import io.lockonce.idempotent.VersionConflictException;
import io.lockonce.internal.Keys;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** The optimistic lock. A row without a version counts as version 0. */
final class ExpectedVersion extends RowChange {
    private final long expected;

    ExpectedVersion(RowValue rowValue, Object version) {
        super(rowValue);
        try {
            expected = ((BigDecimal) rowValue.column.convert(version)).longValueExact();
        } catch (ArithmeticException e) {
            throw new IdempotencyKeyException(
                    "The expected version " + Keys.quote(version.toString()) + " is no whole number of 64 bits.", e);
        }
    }

    @Override
    Verdict judge(@Nullable Object current) {
        long actual = current instanceof BigDecimal number ? number.longValueExact() : 0;
        if (actual != expected) {
            throw new VersionConflictException(rowValue.toString(), expected, actual);
        }
        return Verdict.APPLY;
    }

    @Override
    Object finalValue(@Nullable Object before, @Nullable Object after) {
        return BigDecimal.valueOf(expected).add(BigDecimal.ONE);
    }

    @Override
    Object versionAfter(Object outdated) {
        return ((BigDecimal) outdated).add(BigDecimal.ONE);
    }
}
