/** Internal. Meters and observations, through Micrometer. */
@NullMarked
package io.lockonce.lock.spring.internal.metrics;

import org.jspecify.annotations.NullMarked;
