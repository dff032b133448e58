/** Internal. Locks for reactive methods, Kotlin suspend functions and reactive transactions. */
@NullMarked
package io.lockonce.lock.spring.internal.reactor;

import org.jspecify.annotations.NullMarked;
