/** The steps of a call, and the calls that have stopped between or in them. Not API. */
@NullMarked
package io.lockonce.idempotent.internal.step;

import org.jspecify.annotations.NullMarked;
