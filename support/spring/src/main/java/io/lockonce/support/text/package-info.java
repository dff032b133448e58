/** Internal. The application's texts for end users. */
@NullMarked
package io.lockonce.support.text;

import org.jspecify.annotations.NullMarked;
