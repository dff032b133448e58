/** Turns results into stored text, and back. Not API: any release may change it. */
@NullMarked
package io.lockonce.idempotent.internal.result;

import org.jspecify.annotations.NullMarked;
