/** State machines and versions: they lock and judge a row in the application's own table, with no record. Not API. */
@NullMarked
package io.lockonce.idempotent.internal.row;

import org.jspecify.annotations.NullMarked;
