/** Adds the headers and the error responses to springdoc's OpenAPI document. Nothing else uses it. Not API. */
@NullMarked
package io.lockonce.idempotent.internal.web.openapi;

import org.jspecify.annotations.NullMarked;
