/** Who is calling, and so who may be shown a record. Not for use by applications. */
@NullMarked
package io.lockonce.idempotent.internal.caller;

import org.jspecify.annotations.NullMarked;
