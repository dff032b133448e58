/** Who holds a lock, a thread or asynchronous work: handles, re-entry, and the hand-over to a transaction. Not API. */
@NullMarked
package io.lockonce.lock.internal.ownership;

import org.jspecify.annotations.NullMarked;
