/**
 * The transaction that a call runs in, and what keeps it from changing the application. Not for use by applications.
 */
@NullMarked
package io.lockonce.idempotent.internal.transaction;

import org.jspecify.annotations.NullMarked;
