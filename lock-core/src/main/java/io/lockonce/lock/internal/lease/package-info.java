/** Keeping a lease: renewal, loss, the minimum hold, and the hand-off to the next waiter. Not API. */
@NullMarked
package io.lockonce.lock.internal.lease;

import org.jspecify.annotations.NullMarked;
