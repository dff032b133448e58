/** Runs methods that return a {@code Mono}, and suspending functions. Not API: any release may change it. */
@NullMarked
package io.lockonce.idempotent.internal.reactor;

import org.jspecify.annotations.NullMarked;
