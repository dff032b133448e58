/** Internal. Ties a thread's locks to its transactions and ORM sessions. */
@NullMarked
package io.lockonce.lock.spring.internal.transaction;

import org.jspecify.annotations.NullMarked;
