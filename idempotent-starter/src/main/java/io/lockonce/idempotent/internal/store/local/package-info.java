/** Records in this JVM's memory. Not API. */
@NullMarked
package io.lockonce.idempotent.internal.store.local;

import org.jspecify.annotations.NullMarked;
