/** The adapter for JMS, through Spring's listener containers. Start at {@code JmsContainer}. Not API. */
@NullMarked
package io.lockonce.support.messaging.jms;

import org.jspecify.annotations.NullMarked;
