/** Reads a table's version, tenant and soft-delete rules from MyBatis-Plus. Not API. */
@NullMarked
package io.lockonce.idempotent.internal.row.mybatisplus;

import org.jspecify.annotations.NullMarked;
