/** The lock backend that shares its locks with Redisson's {@code RLock}. */
@NullMarked
package io.lockonce.lock.redisson;

import org.jspecify.annotations.NullMarked;
