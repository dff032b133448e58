/** What idempotency knows of HTTP replies, whatever the web framework. Not API: any release may change it. */
@NullMarked
package io.lockonce.idempotent.internal.http;

import org.jspecify.annotations.NullMarked;
