/** Internal. Stops start-up for an annotation that would be ignored. */
@NullMarked
package io.lockonce.support.check;

import org.jspecify.annotations.NullMarked;
