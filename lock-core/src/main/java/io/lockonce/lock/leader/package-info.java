/** Leader election: one instance leads each role, on any lock backend. */
@NullMarked
package io.lockonce.lock.leader;

import org.jspecify.annotations.NullMarked;
