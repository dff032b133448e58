/** What a caller asks for, the id that it asks under, and the messages of a refusal. Not API. */
@NullMarked
package io.lockonce.lock.internal.request;

import org.jspecify.annotations.NullMarked;
