/** Reads the settings, and sets up the engine, its backends and the cache guard. Not API. */
@NullMarked
package io.lockonce.lock.spring.internal.boot;

import org.jspecify.annotations.NullMarked;
