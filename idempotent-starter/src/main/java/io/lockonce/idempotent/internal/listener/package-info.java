/** What the idempotency annotations mean for a message listener. Not API. */
@NullMarked
package io.lockonce.idempotent.internal.listener;

import org.jspecify.annotations.NullMarked;
