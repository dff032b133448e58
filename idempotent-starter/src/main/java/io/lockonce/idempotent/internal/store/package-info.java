/** Where idempotency records are kept. Not API: any release may change it. */
@NullMarked
package io.lockonce.idempotent.internal.store;

import org.jspecify.annotations.NullMarked;
