/** Internal. Leader election for beans: candidates, and scheduled methods that only the leader runs. */
@NullMarked
package io.lockonce.lock.spring.internal.leader;

import org.jspecify.annotations.NullMarked;
