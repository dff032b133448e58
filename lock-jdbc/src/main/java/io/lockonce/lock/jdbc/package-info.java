/** The lock backend on a database table, and the {@link Fence} that guards commits. */
@NullMarked
package io.lockonce.lock.jdbc;

import org.jspecify.annotations.NullMarked;
