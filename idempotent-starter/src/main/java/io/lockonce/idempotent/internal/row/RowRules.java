package io.lockonce.idempotent.internal.row;

import java.util.List;

/**
 * What the application asks of one call's row, besides the change itself.
 *
 * @param versions the optimistic locks to raise, apart from the column that the change writes anyway
 */
record RowRules(RowScope scope, List<VersionColumn> versions) {}
