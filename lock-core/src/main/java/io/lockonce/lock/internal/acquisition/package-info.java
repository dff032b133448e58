/** The states of a request for one key, which tie the queue, the store and the lease together. Not API. */
@NullMarked
package io.lockonce.lock.internal.acquisition;

import org.jspecify.annotations.NullMarked;
