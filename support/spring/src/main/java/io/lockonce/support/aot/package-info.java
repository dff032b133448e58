/** Internal. Reflection and resource hints for native images. */
@NullMarked
package io.lockonce.support.aot;

import org.jspecify.annotations.NullMarked;
