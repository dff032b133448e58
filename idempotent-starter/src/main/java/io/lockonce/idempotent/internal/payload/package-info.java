/** Digests of payloads and keys, by which a duplicate is told from another request. Not for use by applications. */
@NullMarked
package io.lockonce.idempotent.internal.payload;

import org.jspecify.annotations.NullMarked;
