/** Internal. The guard against cache stampedes. */
@NullMarked
package io.lockonce.lock.spring.internal.cache;

import org.jspecify.annotations.NullMarked;
