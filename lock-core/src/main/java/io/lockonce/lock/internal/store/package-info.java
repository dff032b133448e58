/** Asking a store for a lock, and releasing it there. Not API. */
@NullMarked
package io.lockonce.lock.internal.store;

import org.jspecify.annotations.NullMarked;
