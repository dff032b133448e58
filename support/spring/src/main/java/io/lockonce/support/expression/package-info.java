/** Internal. Reads an annotation's attributes: SpEL expressions, keys and durations. */
@NullMarked
package io.lockonce.support.expression;

import org.jspecify.annotations.NullMarked;
