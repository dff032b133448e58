/** Internal. The settings, the choice of the default backend, and the engine's life cycle. */
@NullMarked
package io.lockonce.lock.spring.internal.boot;

import org.jspecify.annotations.NullMarked;
