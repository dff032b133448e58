/** The lock backend on a lease table. */
@NullMarked
package io.lockonce.lock.jdbc;

import org.jspecify.annotations.NullMarked;
