/** Reads, judges and writes the state or version in a row of the application's own table. Not API. */
@NullMarked
package io.lockonce.idempotent.internal.row;

import org.jspecify.annotations.NullMarked;
