/** Idempotency for Spring MVC handlers. Not API. */
@NullMarked
package io.lockonce.idempotent.internal.web.mvc;

import org.jspecify.annotations.NullMarked;
