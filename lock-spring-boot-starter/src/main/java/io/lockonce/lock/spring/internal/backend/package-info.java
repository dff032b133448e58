/** Internal. One configuration class for each built-in backend, with its settings. */
@NullMarked
package io.lockonce.lock.spring.internal.backend;

import org.jspecify.annotations.NullMarked;
