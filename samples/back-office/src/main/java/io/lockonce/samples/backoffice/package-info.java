/** A transfer, a scheduled job and a guarded cache, for any number of instances. */
@NullMarked
package io.lockonce.samples.backoffice;

import org.jspecify.annotations.NullMarked;
