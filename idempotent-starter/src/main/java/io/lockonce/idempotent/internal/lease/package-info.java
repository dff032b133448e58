/** Calls whose records are held under a lease, apart from any transaction. Not for use by applications. */
@NullMarked
package io.lockonce.idempotent.internal.lease;

import org.jspecify.annotations.NullMarked;
