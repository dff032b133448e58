/** What a store of idempotency records must do. Each subpackage is one store. Not API. */
@NullMarked
package io.lockonce.idempotent.internal.store;

import org.jspecify.annotations.NullMarked;
