/** Records in a database table. Not API. */
@NullMarked
package io.lockonce.idempotent.internal.store.jdbc;

import org.jspecify.annotations.NullMarked;
