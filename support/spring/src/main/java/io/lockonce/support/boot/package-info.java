/** Internal. The settings and bean look-ups that both auto-configurations use. */
@NullMarked
package io.lockonce.support.boot;

import org.jspecify.annotations.NullMarked;
