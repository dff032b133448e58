/** Idempotency for Spring MVC and WebFlux handlers. Not API: any release may change it. */
@NullMarked
package io.lockonce.idempotent.internal.web;

import org.jspecify.annotations.NullMarked;
