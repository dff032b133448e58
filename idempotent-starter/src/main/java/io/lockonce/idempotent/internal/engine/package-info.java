/** Runs a call once, or replays it. Not API: any release may change it. */
@NullMarked
package io.lockonce.idempotent.internal.engine;

import org.jspecify.annotations.NullMarked;
