/** Internal. Reads the annotation, and runs blocking and asynchronous methods under their locks. */
@NullMarked
package io.lockonce.lock.spring.internal.advice;

import org.jspecify.annotations.NullMarked;
