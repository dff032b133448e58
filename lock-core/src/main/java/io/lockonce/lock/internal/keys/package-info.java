/** Requests for all of several keys, or for any one of them. A single key is the simplest such request. Not API. */
@NullMarked
package io.lockonce.lock.internal.keys;

import org.jspecify.annotations.NullMarked;
