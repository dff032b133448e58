/** Internal. The health check and the {@code locks} endpoint. */
@NullMarked
package io.lockonce.lock.spring.internal.actuator;

import org.jspecify.annotations.NullMarked;
