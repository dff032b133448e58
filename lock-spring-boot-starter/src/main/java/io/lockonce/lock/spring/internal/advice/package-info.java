/** Runs annotated methods under their locks, and ties locks to transactions. Not API. */
@NullMarked
package io.lockonce.lock.spring.internal.advice;

import org.jspecify.annotations.NullMarked;
