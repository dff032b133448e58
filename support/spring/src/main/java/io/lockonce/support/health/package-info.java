/** The health of the stores, for Actuator. Not for applications to use. */
@NullMarked
package io.lockonce.support.health;

import org.jspecify.annotations.NullMarked;
