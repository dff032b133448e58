/** What Spring MVC and WebFlux handlers have in common. Each has a subpackage. Not API. */
@NullMarked
package io.lockonce.idempotent.internal.web;

import org.jspecify.annotations.NullMarked;
