/** Locks for Spring Integration. */
@NullMarked
package io.lockonce.lock.spring.integration;

import org.jspecify.annotations.NullMarked;
