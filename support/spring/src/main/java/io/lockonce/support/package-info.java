/** The API that both starters share. The packages below this one are internal, and any release may change them. */
@NullMarked
package io.lockonce.support;

import org.jspecify.annotations.NullMarked;
