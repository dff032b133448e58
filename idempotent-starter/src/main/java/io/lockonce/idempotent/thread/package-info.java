/** What a thread knows of its calls. Not API. It is outside {@code internal} only because the API uses it. */
@NullMarked
package io.lockonce.idempotent.thread;

import org.jspecify.annotations.NullMarked;
