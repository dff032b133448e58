/** What both starters know about the calling thread's transactions. Not for use by applications. */
@NullMarked
package io.lockonce.support.transaction;

import org.jspecify.annotations.NullMarked;
