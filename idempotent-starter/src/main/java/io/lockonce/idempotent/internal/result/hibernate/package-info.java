/** Stores the results that hold Hibernate's lazy parts. Not API: any release may change it. */
@NullMarked
package io.lockonce.idempotent.internal.result.hibernate;

import org.jspecify.annotations.NullMarked;
