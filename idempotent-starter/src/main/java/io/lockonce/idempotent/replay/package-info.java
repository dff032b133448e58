/** Internal. It is outside {@code internal} only because {@code TrackedCall}, which is API, uses it. */
@NullMarked
package io.lockonce.idempotent.replay;

import org.jspecify.annotations.NullMarked;
