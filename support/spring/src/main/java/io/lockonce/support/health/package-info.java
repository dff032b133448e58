/** Internal. The health of the stores, for Actuator. */
@NullMarked
package io.lockonce.support.health;

import org.jspecify.annotations.NullMarked;
