/**
 * What happens to a message whose listener has a Lockonce annotation. {@code ListenerInterceptor} has the rules, and
 * each broker has an adapter in a package below. Not API.
 */
@NullMarked
package io.lockonce.support.messaging;

import org.jspecify.annotations.NullMarked;
