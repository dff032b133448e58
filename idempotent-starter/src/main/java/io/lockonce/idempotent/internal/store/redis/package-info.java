/** Records in Redis. Not API. */
@NullMarked
package io.lockonce.idempotent.internal.store.redis;

import org.jspecify.annotations.NullMarked;
