/** What a lock means for a message listener. Not API. */
@NullMarked
package io.lockonce.lock.spring.internal.listener;

import org.jspecify.annotations.NullMarked;
