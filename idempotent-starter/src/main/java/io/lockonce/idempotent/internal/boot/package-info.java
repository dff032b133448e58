/** The auto-configuration of idempotency. */
@NullMarked
package io.lockonce.idempotent.internal.boot;

import org.jspecify.annotations.NullMarked;
