/** Waiting in the JVM. Not API. */
@NullMarked
package io.lockonce.lock.internal.queue;

import org.jspecify.annotations.NullMarked;
