/** Reads a table's version, tenant and soft-delete rules from Hibernate. Not API. */
@NullMarked
package io.lockonce.idempotent.internal.row.hibernate;

import org.jspecify.annotations.NullMarked;
