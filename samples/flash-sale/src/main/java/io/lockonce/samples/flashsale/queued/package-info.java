/** A sale that takes orders in Redis and writes them to the database afterwards. It needs the profile "queued". */
@NullMarked
package io.lockonce.samples.flashsale.queued;

import org.jspecify.annotations.NullMarked;
