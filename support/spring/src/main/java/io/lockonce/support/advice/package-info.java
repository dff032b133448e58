/** Internal. Finds annotated methods, advises them, and places that advice among other advice. */
@NullMarked
package io.lockonce.support.advice;

import org.jspecify.annotations.NullMarked;
