/** The functions that Spring Cloud Stream binds to a broker. Not API. */
@NullMarked
package io.lockonce.support.messaging.stream;

import org.jspecify.annotations.NullMarked;
