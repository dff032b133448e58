/** Internal. What both starters know about the calling thread's transactions. */
@NullMarked
package io.lockonce.support.transaction;

import org.jspecify.annotations.NullMarked;
